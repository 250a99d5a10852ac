#include "diagnose/sightings.hpp"

#include <algorithm>

#include "diagnose/specifics.hpp"

namespace kcache {
namespace {

constexpr size_t windows_path_limit = 260;

// A pattern cannot count characters once Python has doubled each backslash.
bool is_path_short(const Signs::Rule& rule, std::string_view line) {
  if (!rule.sign->line.contains("<long_path>")) return false;
  const std::string path = Signs::get().groups(rule.sign->line, line)["long_path"];
  return replace_all(path, R"(\\)", R"(\)").size() < windows_path_limit;
}

class SightingFinder {
 public:
  explicit SightingFinder(const Passage& passage) : passage_(passage) {}

  std::vector<Sighting> find(LineRange own) {
    for (size_t line = 0; line < passage_.size(); ++line) take(line);
    std::erase_if(clues_, [&](const Clue& clue) {
      const size_t index = passage_[clue.lines.front()].index;
      return index < own.begin || index >= own.end;
    });
    std::ranges::stable_sort(clues_, {}, [&](const Clue& clue) { return passage_[clue.lines.front()].position; });
    const Values facts = clues_.empty() ? Values() : facts_in(passage_);
    std::vector<Sighting> sightings;
    for (const Clue& clue : clues_) {
      Finding finding = finding_from(passage_, clue, facts);
      sightings.push_back({std::move(finding), clue.rule->cause, clue.rule->sign->weight, clue.is_suppressed});
    }
    return sightings;
  }

 private:
  void take(size_t line) {
    if (line >= harmless_end_ && passage_.has(line, Signs::get().harmless()))
      harmless_end_ = passage_.message_at(line).end;
    if (!passage_.may_show_any(line)) return;
    for (const Signs::Rule& rule : Signs::get().rules()) {
      if (!passage_.shows(rule, line) || is_path_short(rule, passage_[line].whole)) continue;
      const bool is_error = rule.cause->severity == Severity::error || is_raised_at(line);
      if (!is_error)
        take_warning(rule, line);
      else if (line >= harmless_end_)
        take_error(rule, line);
    }
  }

  [[nodiscard]] bool is_raised_at(size_t line) const {
    const Traceback* traceback = passage_.traceback_at(line);
    return traceback && std::ranges::contains(traceback->chain, line, &Traceback::Link::line);
  }

  void take_warning(const Signs::Rule& rule, size_t line) {
    const bool is_same_message =
        warning_ && line < clues_[*warning_].scope.end && clues_[*warning_].rule->cause == rule.cause;
    if (warning_ && is_same_message) return weigh(clues_[*warning_], rule, line);
    const LineRange message = passage_.message_at(line);
    warning_ = clues_.size();
    clues_.push_back({.rule = &rule, .lines = {line}, .scope = message, .severity = rule.cause->severity});
    if (!rule.cause->suppresses) return;
    suppressed_end_ = message.end;
    const Traceback* traceback = passage_.traceback_below(line);
    if (traceback && traceback->begin < message.end) clues_.back().traceback = traceback;
  }

  // A traceback has one cause, and so has a line outside of any.
  void take_error(const Signs::Rule& rule, size_t line) {
    const bool is_suppressed = line < suppressed_end_;
    if (is_suppressed && rule.cause->is_vague) return;
    if (error_ && line < clues_[*error_].scope.end) return weigh(clues_[*error_], rule, line);
    const Traceback* traceback = passage_.traceback_at(line);
    error_ = clues_.size();
    clues_.push_back({.rule = &rule,
                      .lines = {line},
                      .scope = traceback ? LineRange{traceback->begin, traceback->end} : LineRange{line, line + 1},
                      .traceback = traceback ? traceback : passage_.traceback_below(line),
                      .is_suppressed = is_suppressed});
  }

  static void weigh(Clue& clue, const Signs::Rule& rule, size_t line) {
    if (clue.rule == &rule) clue.lines.push_back(line);
    if (rule.sign->weight <= clue.rule->sign->weight) return;
    clue.rule = &rule;
    clue.lines = {line};
  }

  const Passage& passage_;
  std::vector<Clue> clues_;
  std::optional<size_t> warning_;  // The latest clue of each sort.
  std::optional<size_t> error_;
  size_t harmless_end_ = 0;
  size_t suppressed_end_ = 0;
};

}  // namespace

std::vector<Sighting> find_sightings(const Passage& passage, LineRange own) {
  return SightingFinder(passage).find(own);
}

}  // namespace kcache
