#pragma once

#include <set>

#include "diagnose/signs.hpp"
#include "formats/traceback.hpp"

namespace kcache {

// Consecutive lines of a log, with their tracebacks and the patterns that each has. Lines are numbered process by
// process, as lines_by_process() gives them.
class Passage {
 public:
  explicit Passage(std::span<const std::string_view> lines);

  [[nodiscard]] size_t size() const { return lines_.size(); }
  [[nodiscard]] const LogLine& operator[](size_t line) const { return lines_[line]; }
  [[nodiscard]] std::span<const LogLine> lines(LineRange range) const;
  [[nodiscard]] LineRole role(size_t line) const { return tracebacks_.roles[line]; }

  // Whether the line is the rule's, and what surrounds it meets the rule's conditions.
  [[nodiscard]] bool shows(const Signs::Rule& rule, size_t line) const;
  [[nodiscard]] bool may_show_any(size_t line) const;  // A quick test before that.
  [[nodiscard]] bool has(size_t line, Signs::Pattern pattern) const;

  // These are null where there is none.
  [[nodiscard]] const Traceback* traceback_at(size_t line) const;
  [[nodiscard]] const Traceback* traceback_below(size_t line) const;  // Of any process, and not far.

  // The logged message that starts at the line, with a traceback that is printed as part of it.
  [[nodiscard]] LineRange message_at(size_t line) const;

 private:
  [[nodiscard]] bool is_close(size_t line, Signs::Pattern pattern) const;
  [[nodiscard]] bool is_near(size_t line, Signs::Pattern pattern) const;
  [[nodiscard]] bool is_within(size_t line, Signs::Pattern pattern) const;
  [[nodiscard]] bool is_excused(size_t line, Signs::Pattern pattern) const;
  [[nodiscard]] bool process_has(size_t line, LineRange range, Signs::Pattern pattern) const;

  std::vector<LogLine> lines_;
  std::vector<size_t> line_at_position_;
  Tracebacks tracebacks_;
  std::vector<std::vector<Signs::Pattern>> patterns_;  // Of each line.
  std::set<Signs::Pattern> all_patterns_;
};

}  // namespace kcache
