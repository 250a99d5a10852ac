#include "diagnose/passage.hpp"

#include <algorithm>

namespace kcache {
namespace {

// How far around a line each condition of a sign looks. assets/catalogue/README.md states the same.
struct Reach {
  size_t above;
  size_t below;

  [[nodiscard]] LineRange around(size_t line, size_t size) const {
    return {line - std::min(line, above), std::min(size, line + below + 1)};
  }
};
constexpr Reach close_reach{16, 0};
constexpr Reach near_reach{60, 10};
constexpr Reach unless_reach{6, 3};
constexpr Reach traceback_reach{0, 100};

}  // namespace

Passage::Passage(std::span<const std::string_view> lines)
    : lines_(lines_by_process(lines)), line_at_position_(lines_.size()), tracebacks_(find_tracebacks(lines_)) {
  static const RE2 quoted_source(catalogue().quoted_source, RE2::Latin1);
  for (size_t line = 0; line < size(); ++line) {
    line_at_position_[lines_[line].position] = line;
    const bool is_quoted = RE2::PartialMatch(lines_[line].text, quoted_source);
    patterns_.push_back(is_quoted ? std::vector<Signs::Pattern>() : Signs::get().match(lines_[line].whole));
    all_patterns_.insert_range(patterns_.back());
  }
}

std::span<const LogLine> Passage::lines(LineRange range) const {
  return std::span(lines_).subspan(range.begin, range.end - range.begin);
}

bool Passage::has(size_t line, Signs::Pattern pattern) const { return std::ranges::contains(patterns_[line], pattern); }

bool Passage::may_show_any(size_t line) const {
  const auto is_telling = [](Signs::Pattern pattern) { return Signs::get().is_line_of_sign(pattern); };
  const Traceback* traceback = traceback_at(line);
  return std::ranges::any_of(patterns_[line], is_telling) ||
         (traceback && traceback->chain[traceback->root].line == line);
}

bool Passage::shows(const Signs::Rule& rule, size_t line) const {
  if (rule.line != Signs::none && (!has(line, rule.line) || role(line) == LineRole::source)) return false;
  if (rule.sign->is_raised) {
    const Traceback* traceback = role(line) != LineRole::other ? traceback_at(line) : nullptr;
    if (!traceback || traceback->chain[traceback->root].line != line) return false;
  }
  if (rule.anywhere != Signs::none && !all_patterns_.contains(rule.anywhere)) return false;
  if (rule.close != Signs::none && !is_close(line, rule.close)) return false;
  if (rule.near != Signs::none && !is_near(line, rule.near)) return false;
  if (rule.within != Signs::none && !is_within(line, rule.within)) return false;
  return rule.unless == Signs::none || !is_excused(line, rule.unless);
}

bool Passage::process_has(size_t line, LineRange range, Signs::Pattern pattern) const {
  return std::ranges::any_of(std::views::iota(range.begin, range.end), [&](size_t other) {
    return has(other, pattern) && lines_[other].process == lines_[line].process;
  });
}

bool Passage::is_close(size_t line, Signs::Pattern pattern) const {
  LineRange range = close_reach.around(line, size());
  for (size_t above = range.begin; above <= line; ++above) {
    if (lines_[above].text.contains("Traceback (most recent call last)")) range.begin = above;
  }
  return process_has(line, range, pattern);
}

// A compiler writes to the log by itself, without the prefix of the process that called it.
bool Passage::is_near(size_t line, Signs::Pattern pattern) const {
  if (process_has(line, near_reach.around(line, size()), pattern)) return true;
  const LineRange positions = near_reach.around(lines_[line].position, size());
  return std::ranges::any_of(std::views::iota(positions.begin, positions.end),
                             [&](size_t position) { return has(line_at_position_[position], pattern); });
}

bool Passage::is_within(size_t line, Signs::Pattern pattern) const {
  const Traceback* traceback = traceback_at(line);
  if (!traceback) return has(line, pattern);
  return std::ranges::any_of(std::views::iota(traceback->begin, traceback->end), [&](size_t other) {
    return has(other, pattern) && (role(other) == LineRole::frame || role(other) == LineRole::exception);
  });
}

bool Passage::is_excused(size_t line, Signs::Pattern pattern) const {
  return process_has(line, unless_reach.around(line, size()), pattern);
}

const Traceback* Passage::traceback_at(size_t line) const {
  const auto found = std::ranges::upper_bound(tracebacks_.all, line, {}, &Traceback::end);
  return found != tracebacks_.all.end() && found->begin <= line ? &*found : nullptr;
}

const Traceback* Passage::traceback_below(size_t line) const {
  const LineRange positions = traceback_reach.around(lines_[line].position, size());
  for (size_t position = positions.begin; position < positions.end; ++position) {
    if (const Traceback* traceback = traceback_at(line_at_position_[position])) return traceback;
  }
  return nullptr;
}

LineRange Passage::message_at(size_t line) const {
  LineRange range{line, message_end(lines_, line)};
  // Without a prefix on each line, only a message's words tell that the traceback below is its own.
  static const RE2 announcing(
      R"((?:due to:|=== TorchDynamo Stack Trace =+|for benchmark choice .*|WON'T CONVERT .*)\s*$)");
  const bool is_announced = RE2::PartialMatch(lines_[range.end - 1].text, announcing);
  for (size_t next = range.end; is_announced && next < std::min(range.end + 2, size()); ++next) {
    if (const Traceback* traceback = traceback_at(next)) return {line, traceback->end};
  }
  return range;
}

}  // namespace kcache
