#include "formats/guard_list.hpp"

#include <re2/re2.h>

#include "sys/text.hpp"

namespace kcache {

bool ListedGuard::is_worded_as(const FailedGuard& failed) const {
  return !failed.text.empty() && readable_guard(text) == readable_guard(failed.text);
}

bool ListedGuard::checks_same_as(const FailedGuard& failed) const {
  if (failed.sort == FailedGuard::Sort::global_state) return kind == "GLOBAL_STATE";
  if (failed.source.empty() || !text.contains(failed.source)) return false;
  if (kind == "TENSOR_MATCH") return text.starts_with(fmt::format("check_tensor({},", failed.source));
  const FailedGuard own = FailedGuard::parse(text);
  const bool is_of_number = own.sort == FailedGuard::Sort::integer_range && failed.sort == FailedGuard::Sort::integer;
  return own.source == failed.source && (own.sort == failed.sort || is_of_number);
}

std::vector<ListedGuard> list_guards(std::string_view dump) {
  static const RE2 place(R"(# (\S+):(\d+) in (\S+))");
  std::vector<ListedGuard> guards;
  for (const std::string_view whole_line : split_lines(dump)) {
    const std::string_view line = text_after(whole_line, "+- ");
    const std::string_view kind = leading_identifier(line);
    if (kind.empty() || kind.ends_with("Manager") || !line.substr(kind.size()).starts_with(": ")) continue;

    const std::string_view rest = line.substr(kind.size() + 2);
    const size_t comment_start = std::min(rest.find("  # "), rest.size());
    const std::string_view comment = rest.substr(comment_start);
    ListedGuard guard{std::string(kind), std::string(trim(rest.substr(0, comment_start)))};
    if (RE2::PartialMatch(comment, place, &guard.line.file, &guard.line.line, &guard.line.function))
      guard.line.code = text_between(comment, "  # ", "  # ");
    guards.push_back(std::move(guard));
  }
  return guards;
}

std::string readable_guard(std::string_view text) {
  static const RE2 variable(R"(\b[LG]\['(\w+)'\])");
  static const RE2 attribute(R"(\._(?:modules|parameters|buffers)\['(\w+)'\])");
  static const RE2 detail(R"(, DispatchKeySet\([^)]*\)|, type=<.*)");
  std::string readable(text);
  RE2::GlobalReplace(&readable, variable, R"(\1)");
  RE2::GlobalReplace(&readable, attribute, R"(.\1)");
  RE2::GlobalReplace(&readable, detail, "");
  return readable;
}

}  // namespace kcache
