#include "diagnose/text_difference.hpp"

#include <re2/re2.h>

#include <unordered_map>

#include "sys/text.hpp"

namespace kcache {
namespace {

Strings comparable_lines(std::span<const std::string_view> lines) {
  static const RE2 incidental(
      R"(0x[0-9a-f]{6,}|(?:/\w\w/)?\b[cf][a-z2-7]{51}\b|AOT ID: \['\d+|__builtins_dict___\d+|_\d{8,}_c\d+)");
  static const RE2 identity(R"((___check_(?:obj|type)_id\(.*, )\d+)");
  Strings comparable(lines.begin(), lines.end());
  for (std::string& line : comparable) {
    RE2::GlobalReplace(&line, incidental, "");
    RE2::Replace(&line, identity, R"(\1)");
  }
  return comparable;
}

std::vector<int> unmatched_lines(const Strings& ours, const Strings& theirs) {
  std::unordered_map<std::string_view, int> available;
  for (const std::string& line : theirs) ++available[line];
  std::vector<int> unmatched;
  for (const auto [index, line] : std::views::enumerate(ours)) {
    if (--available[line] < 0) unmatched.push_back(static_cast<int>(index) + 1);
  }
  return unmatched;
}

}  // namespace

TextDifference::TextDifference(std::string_view before, std::string_view after) {
  const std::vector<std::string_view> old_lines = split_lines(before);
  const std::vector<std::string_view> new_lines = split_lines(after);
  const Strings old_keys = comparable_lines(old_lines);
  const Strings new_keys = comparable_lines(new_lines);
  only_before = unmatched_lines(old_keys, new_keys);
  only_after = unmatched_lines(new_keys, old_keys);

  // A line's place among the changes is the number of shared lines above it.
  std::multimap<int, std::string> ordered;
  for (const auto [count, line] : std::views::enumerate(only_before))
    ordered.emplace(line - count, fmt::format("-{}\n", old_lines[line - 1]));
  for (const auto [count, line] : std::views::enumerate(only_after))
    ordered.emplace(line - count, fmt::format("+{}\n", new_lines[line - 1]));
  for (const std::string& line : ordered | std::views::values) changes += line;
}

}  // namespace kcache
