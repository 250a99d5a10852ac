#include "formats/wrapped_text.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "sys/line_reader.hpp"

namespace kcache {
namespace {

constexpr size_t usual_terminal_width = 80;
constexpr size_t narrowest_terminal = 60;
constexpr size_t widest_terminal = 320;

size_t characters_in(std::string_view line) {
  return static_cast<size_t>(std::ranges::count_if(line, [](unsigned char byte) { return (byte & 0xC0U) != 0x80U; }));
}

// Some programs count bytes.
bool fills(std::string_view line, size_t width) { return line.size() == width || characters_in(line) == width; }

// Nothing is longer than a terminal is wide, and many lines are just as long.
std::optional<size_t> wrapping_width(const Strings& lines) {
  size_t width = 0;
  for (const std::string& line : lines) width = std::max(width, characters_in(line));
  if (width < narrowest_terminal || width > widest_terminal) return std::nullopt;
  const auto full = std::ranges::count_if(lines, [&](const std::string& line) { return fills(line, width); });
  return width == usual_terminal_width || full >= 3 ? std::optional(width) : std::nullopt;
}

// A line may fill the width by chance, or be a ruler or a box that is made to.
bool is_continued(std::string_view line, std::string_view next) {
  static const RE2 drawn(R"((?:={4}|-{4}|_{4}|│|╮|╯| {12})$)", RE2::Latin1);
  static const RE2 beginning(
      R"(^(?:  File "|Traceback \(|\[rank\d+\]|[VIWEF]\d{4} \d\d:|During handling|The above exc))");
  static const RE2 exception(R"(^[\w.]+(?:Error|Exception): )");
  const bool ends_in_name = is_identifier_char(line.back()) || line.back() == '.' || line.back() == ' ';
  if (RE2::PartialMatch(line, drawn) || RE2::PartialMatch(next, beginning)) return false;
  return ends_in_name || !RE2::PartialMatch(next, exception);
}

}  // namespace

Strings unwrapped(Strings lines) {
  const std::optional<size_t> width = wrapping_width(lines);
  if (!width) return lines;
  Strings joined;
  for (size_t i = 0; i < lines.size(); ++i) {
    const bool goes_on = i > 0 && fills(lines[i - 1], *width) && is_continued(lines[i - 1], lines[i]);
    if (goes_on && joined.back().size() < max_line_bytes)
      joined.back() += lines[i];
    else
      joined.push_back(lines[i]);
  }
  return joined;
}

}  // namespace kcache
