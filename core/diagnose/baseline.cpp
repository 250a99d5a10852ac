// A baseline's file: a count and a subject on each line, so that a review shows what a change accepts.
#include "diagnose/gate.hpp"

namespace kcache {

std::string baseline_text(const Baseline& baseline) {
  std::string text =
      "# The graph breaks and recompiles that `kcache check --baseline` accepts, with how often each may occur.\n";
  for (const auto& [subject, count] : baseline) text += fmt::format("{} {}\n", count, subject);
  return text;
}

Result<Baseline> read_baseline(const fs::path& file) {
  const Result<std::string> text = read_file(file);
  if (!text) return std::unexpected(text.error());
  if (text->contains('\0')) return fail("{} is no baseline: it is not UTF-8 text", file.native());

  Baseline baseline;
  const std::string content =
      replace_all(replace_all(replace_all(*text, "\xef\xbb\xbf", ""), "\r\n", "\n"), "\r", "\n");
  for (const auto [index, raw] : std::views::enumerate(split_lines(content))) {
    const std::string_view line = trim(raw);
    if (line.empty() || line.starts_with('#')) continue;
    const size_t gap = line.find_first_of(" \t");
    const auto count = parse_number<size_t>(line.substr(0, gap));
    if (!count || gap == std::string_view::npos)
      return fail("line {} of {} is not a count and a cause, as --save-baseline writes them", index + 1, file.native());
    baseline[std::string(trim(line.substr(gap)))] += *count;
  }
  return baseline;
}

}  // namespace kcache
