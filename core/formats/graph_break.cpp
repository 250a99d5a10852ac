#include "formats/graph_break.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace kcache {
namespace {

// Such a line says how the break was handled, and the reason follows it.
bool is_break_preamble(std::string_view line) {
  return line.empty() || line.starts_with("Encountered graph break") || line.starts_with("Failed to handle graph") ||
         line.starts_with("torch.compile cannot properly resume") || line.ends_with("Graph break encountered:");
}

std::string_view up_to(std::string_view text, std::string_view end) { return text.substr(0, find_text(text, end)); }

Stack stack_of_break(std::string_view text) {
  std::string_view frames = text_after(text, "User code traceback:");
  if (frames.empty()) frames = text_after(text, "from user code at:");
  Stack stack = parse_stack(up_to(frames, "\nTraceback (most recent"));

  static const RE2 heading(R"(^Graph break in user code at (.+):(\d+)\n)");
  Frame place;
  const bool has_place = RE2::PartialMatch(text, heading, &place.file, &place.line);
  if (has_place && stack.empty()) stack.push_back(std::move(place));
  return stack;
}

GraphBreak of_backend_traceback(std::string_view text) {
  GraphBreak result{.reason = "Backend compiler exception", .skips_function = true, .is_only_traceback = true};
  const auto is_of_model = [](const Frame& frame) {
    return owner_of(frame.file) == Owner::user ||
           (owner_of(frame.file) == Owner::package && frame.file.contains("-packages/"));
  };
  const Stack stack = parse_stack(up_to(up_to(text, "\nThe above exception"), "\nDuring handling"));
  if (const auto frame = std::ranges::find_if(stack, is_of_model); frame != stack.end()) result.stack = {*frame};
  return result;
}

}  // namespace

GraphBreak GraphBreak::of_reason(std::string_view text) {
  const std::string_view own = up_to(up_to(text, "User code traceback:"), "*** While handling");
  GraphBreak result{.explanation = std::string(text_between(own, "Explanation: ", "\n")),
                    .context = std::string(text_between(own, "Developer debug context: ", "\n")),
                    .page = std::string(trim(text_between(own, "please visit: ", "\n")))};
  if (const std::string_view raised = text_between(own, " Exception:", "\n"); !raised.empty())
    result.context = trim(raised);
  for (const std::string_view raw : split_lines(own)) {
    const std::string_view line = trim(raw);
    if (line.starts_with("Hint: ")) result.hints.emplace_back(text_after(line, ": "));
    if (!result.reason.empty() || is_break_preamble(line)) continue;
    result.reason = line.starts_with("Unsupported: ") ? text_after(line, ": ") : line;
  }
  return result;
}

GraphBreak GraphBreak::read(std::string_view text) {
  if (text.starts_with("WON'T CONVERT")) return of_backend_traceback(text);
  std::string_view reason = text_after(text, "Reason: ");
  if (reason.empty()) reason = text_after(text, "exc.Unsupported: ");
  GraphBreak result = of_reason(reason);
  result.stack = stack_of_break(text);
  const std::string_view opening = text.substr(0, 600);
  result.skips_function = opening.contains("Skipping the function") || opening.starts_with("Graph break: skip") ||
                          opening.contains("cannot properly resume");
  return result;
}

}  // namespace kcache
