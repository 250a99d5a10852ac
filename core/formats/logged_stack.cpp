#include "formats/logged_stack.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "sys/text.hpp"

namespace kcache {
namespace {

// Unlike a cache, a log may come from Windows, a notebook, or a PyTorch that was built in its checkout.
Owner owner_in_log(std::string_view path) {
  static const RE2 notebook(R"(^(?:Cell In|Input In|<ipython-input|<stdin>|<python-input)|/ipykernel_\d+/)");
  static const RE2 machinery(
      R"(^<|<\w+>|-packages/(?:torch|functorch|triton|sympy|_pytest|pluggy|IPython|ipykernel)/)"
      R"(|(?:^|/)torch/(?:_\w+|nn|fx|export|autograd|utils|cuda|distributed|optim|compiler|amp|jit|onnx|library|testing)[/.])"
      R"(|(?:^|/)triton/(?:runtime|compiler|backends|language)/|/sitecustomize\.py$|/kcache_guest/)");
  static const RE2 standard_library(
      R"(/lib(?:64)?/python\d[\d.t]*/|/Lib/|^(?:subprocess|contextlib|threading|runpy|functools)\.py$)"
      R"(|^(?:concurrent|importlib|asyncio|multiprocessing)/|(?i:/python\d*/lib/))");
  static const RE2 package(R"(-packages/|/bin/[\w-]+$|\.pyx$)");
  const std::string file = replace_all(path, "\\", "/");
  if (RE2::PartialMatch(file, notebook)) return Owner::user;
  if (RE2::PartialMatch(file, machinery) || is_generated_file(file)) return Owner::pytorch;
  if (RE2::PartialMatch(file, package)) return Owner::package;
  return RE2::PartialMatch(file, standard_library) ? Owner::pytorch : Owner::user;
}

}  // namespace

std::optional<Frame> parse_frame_line(std::string_view text) {
  // Each has the groups file, line and function.
  static const std::array<RE2, 6> styles{
      RE2(R"re((?:[>|] +)?File "(.+)", line (\d+)(?:,? in (<[^>]*>|[^\s,]+))?.*)re", RE2::Latin1),
      RE2(R"(File \[?(\S.*?):(\d+)(?:\]\(\S*\))?(?:, in ([^(]+).*)?)", RE2::Latin1),
      RE2(R"((Cell In ?\[\d*\]), line (\d+)(?:, in ([^(]+).*)?)", RE2::Latin1),
      RE2(R"(\[?(\S+\.py|<ipython-input-[^>]+>|Input In \[\d+\])(?:\]\(\S*\))?,?() in (<[^>]*>|[\w.?]+)(?:\(.*)?)",
          RE2::Latin1),
      RE2(R"(│ (\S.*?):(\d+) ?in\b ?(<[^>]*>|\w*) *(?:│)?)", RE2::Latin1),
      RE2(R"((\S+\.py):(\d+):(?: in (\S+)| \w+)?)", RE2::Latin1)};
  text = trim(text);
  Frame frame;
  std::string_view number;
  for (const RE2& style : styles) {
    if (!RE2::FullMatch(text, style, &frame.file, &number, &frame.function)) continue;
    frame.line = parse_number<int>(number).value_or(0);
    return frame;
  }
  return std::nullopt;
}

std::optional<QuotedLine> parse_quoted_line(std::string_view text) {
  static const RE2 ipython(R"(\s*(-*> *)?\[?(\d{1,7})(?:\]\(\S*\))?(?: +(.*))?)", RE2::Latin1);
  static const RE2 rich(R"(\s*│ +(❱ *)?(\d{1,7}) (?:│| )*(.*?) *(?:│)?\s*)", RE2::Latin1);
  QuotedLine line;
  std::string_view mark;
  if (!RE2::FullMatch(text, ipython, &mark, &line.number, &line.code) &&
      !RE2::FullMatch(text, rich, &mark, &line.number, &line.code))
    return std::nullopt;
  line.is_marked = !mark.empty();
  return line;
}

Stack stack_in(std::span<const LogLine> lines) {
  Stack stack;
  bool is_innermost_first = false;
  bool has_ended = false;
  std::optional<size_t> frame_indent;
  for (const LogLine& line : lines) {
    if (std::optional<Frame> frame = parse_frame_line(line.text)) {
      if (std::exchange(has_ended, false)) stack.clear();
      stack.push_back(*std::move(frame));
      frame_indent = indent_of(line.text);
    } else if (frame_indent && indent_of(line.text) > *frame_indent) {
      if (stack.back().code.empty()) stack.back().code = trim(line.text);
    } else {
      is_innermost_first = is_innermost_first || line.text.contains("most recent call first");
      has_ended = has_ended || trim(line.text).ends_with(':');
      frame_indent.reset();
    }
  }
  if (!is_innermost_first) std::ranges::reverse(stack);
  return stack;
}

bool is_generated_file(std::string_view file) {
  static const RE2 key(R"((?:^|[/\\])c[a-z2-7]{51}\.[\w.]+$)");
  return RE2::PartialMatch(file, key);
}

Stack model_frames(const Stack& stack) {
  Stack frames;
  for (const Frame& frame : stack) {
    const bool is_repeated = !frames.empty() && frames.back().same_place(frame);
    if (frame.line == 0 || is_repeated || owner_in_log(frame.file) == Owner::pytorch) continue;
    frames.push_back(frame);
    frames.back().function = parse_function_name(frame.function).function;
  }
  return frames;
}

Frame place_in(const Stack& stack) {
  const Stack frames = model_frames(stack);
  if (frames.empty()) return {};
  return *std::ranges::min_element(frames, {}, [](const Frame& frame) { return owner_in_log(frame.file); });
}

}  // namespace kcache
