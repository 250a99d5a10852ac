#include "diagnose/explain.hpp"

#include <re2/re2.h>
#include <re2/set.h>

#include <algorithm>
#include <deque>
#include <set>

#include "findings/catalogue.hpp"
#include "formats/diagnostics.hpp"
#include "formats/log_line.hpp"
#include "formats/secrets.hpp"
#include "sys/line_reader.hpp"
#include "sys/unicode.hpp"

namespace kcache {
namespace {

// How far around a line each condition of a sign looks. assets/catalogue/README.md states the same.
struct Reach {
  int64_t above;
  int64_t below;
};
constexpr Reach close_reach{16, 0};
constexpr Reach near_reach{60, 10};
constexpr Reach unless_reach{6, 3};
constexpr int weak_weight = 30;
constexpr size_t max_evidence_lines = 3;
constexpr size_t max_evidence_columns = 400;
constexpr size_t windows_path_limit = 260;

constexpr int no_pattern = -1;

// Every pattern of every sign, matched against a line in one pass.
class Patterns {
 public:
  struct Rule {
    const Cause* cause;
    const Sign* sign;
    int line, close, near, anywhere, unless;
  };

  static const Patterns& get() {
    static const Patterns patterns;
    return patterns;
  }

  void match(std::string_view line, std::vector<int>& matches) const { set_.Match(line, &matches); }
  [[nodiscard]] size_t size() const { return numbers_.size(); }

  std::vector<Rule> rules;
  std::vector<std::pair<int, const std::string*>> facts;
  RE2 quoted_source{catalogue().quoted_source, options()};
  int traceback = no_pattern;
  int error = no_pattern;
  int command = no_pattern;

  static RE2::Options options() {
    RE2::Options options(RE2::Latin1);
    options.set_max_mem(128 << 20);
    return options;
  }

 private:
  Patterns() {
    for (const Cause& cause : catalogue().causes) {
      for (const Sign& sign : cause.signs)
        rules.push_back(
            {&cause, &sign, add(sign.line), add(sign.close), add(sign.near), add(sign.anywhere), add(sign.unless)});
    }
    for (const std::string& fact : catalogue().facts) facts.emplace_back(add(fact), &fact);
    traceback = add(R"(Traceback \(most recent call last\))");
    error = add(R"(error(?: C\d+)? *:|fatal +:|ld: )");
    // Of the commands that Python quotes, only a compiler's is evidence. Any other may have a password among its words.
    command = add(R"(Command:\s*$|FAILED: |Repro command: |Command '\['[^']*)"
                  R"((?:\+\+|cc|clang|icp?x|cl|ptxas|bisheng|ninja|ld)(?:-[\d.]+|\.exe)?')");
    if (!set_.Compile()) throw Error("the patterns of the catalogue are too large");
  }

  int add(const std::string& pattern) {
    if (pattern.empty()) return no_pattern;
    const auto [known, is_new] = numbers_.try_emplace(pattern);
    std::string reason;
    if (is_new) known->second = set_.Add(pattern, &reason);
    if (known->second < 0) throw Error::format("the catalogue has a bad pattern, {}: {}", pattern, reason);
    return known->second;
  }

  RE2::Set set_{options(), RE2::UNANCHORED};
  std::map<std::string, int> numbers_;
};

Values named_groups(const std::string& pattern, std::string_view line) {
  if (!pattern.contains("(?P<")) return {};
  const RE2 expression(pattern, Patterns::options());
  std::vector<std::string_view> groups(static_cast<size_t>(expression.NumberOfCapturingGroups()) + 1);
  expression.Match(line, 0, line.size(), RE2::UNANCHORED, groups.data(), static_cast<int>(groups.size()));
  Values values;
  for (const auto& [name, number] : expression.NamedCapturingGroups()) {
    if (const std::string_view text = groups[static_cast<size_t>(number)]; !text.empty()) values[name] = text;
  }
  return values;
}

std::string as_evidence(std::string_view line, size_t columns = max_evidence_columns) {
  return shorten(printable_line(trim(without_prefixes(line))), columns);
}

class LogExplainer {
 public:
  void take(std::string_view raw) {
    const std::string line = without_environment_values(without_escapes(raw));
    if (trim(line).empty()) return;
    ++number_;
    patterns_.match(line, matches_);
    if (command_follows_ && !trim(without_prefixes(line)).empty()) {
      command_ = as_evidence(line, max_line_bytes);
      command_follows_ = false;
    }
    if (!matches_.empty() && !RE2::PartialMatch(without_prefixes(line), patterns_.quoted_source)) note_matches(line);
    while (!pending_.empty() && pending_.front().number + near_reach.below <= number_) judge_oldest();
  }

  std::vector<Finding> finish() {
    while (!pending_.empty()) judge_oldest();
    std::erase_if(hits_, [&](const auto& hit) {
      return hit.first->anywhere != no_pattern && seen_[static_cast<size_t>(hit.first->anywhere)].empty();
    });
    std::vector<std::pair<const Patterns::Rule*, Hit>> ranked(hits_.begin(), hits_.end());
    std::ranges::sort(ranked, {},
                      [](const auto& hit) { return std::pair(-hit.first->sign->weight, hit.second.number); });

    std::vector<Finding> findings;
    for (auto& [rule, hit] : ranked) {
      if (rule->sign->weight <= weak_weight && rule->sign->weight < ranked.front().first->sign->weight) break;
      if (std::ranges::contains(findings, rule->cause->id, &Finding::cause)) continue;
      for (const Values& fact : facts_ | std::views::values | std::views::reverse) hit.values.insert_range(fact);
      if (rule->cause->is_vague || rule->cause->is_for_generated_code) {
        for (const std::string& line : {first_error_, command_}) {
          if (!line.empty() && !std::ranges::contains(hit.evidence, line)) hit.evidence.push_back(line);
        }
      }
      findings.push_back({.cause = rule->cause->id,
                          .form = rule->sign->form,
                          .arguments = Arguments(hit.values.begin(), hit.values.end()),
                          .severity = rule->cause->severity,
                          .evidence = std::move(hit.evidence)});
    }
    return findings;
  }

 private:
  struct Pending {
    const Patterns::Rule* rule;
    int64_t number;
    int64_t traceback_start;
    std::string line;
  };

  struct Hit {
    int64_t number = 0;
    Strings evidence;
    Values values;
  };

  [[nodiscard]] bool matched(int pattern) const { return std::ranges::contains(matches_, pattern); }

  void note_matches(const std::string& line) {
    for (const int pattern : matches_) {
      std::deque<int64_t>& lines = seen_[static_cast<size_t>(pattern)];
      lines.push_back(number_);
      while (lines.front() < number_ - near_reach.above - near_reach.below) lines.pop_front();
    }
    if (matched(patterns_.traceback)) traceback_start_ = number_;
    if (first_error_.empty() && matched(patterns_.error) && !parse_errors(without_prefixes(line)).empty())
      first_error_ = as_evidence(line);
    if (command_.empty() && matched(patterns_.command)) {
      command_follows_ = line.contains("FAILED: ") || trim(line).ends_with("Command:");
      if (!command_follows_) command_ = as_evidence(line, max_line_bytes);
    }
    for (const auto& [number, pattern] : patterns_.facts) {
      if (matched(number) && !facts_.contains(number)) facts_[number] = named_groups(*pattern, line);
    }
    for (const Patterns::Rule& rule : patterns_.rules) {
      if (matched(rule.line)) pending_.push_back({&rule, number_, traceback_start_, line});
    }
  }

  [[nodiscard]] bool is_seen(int pattern, int64_t from, int64_t to) const {
    return pattern != no_pattern && std::ranges::any_of(seen_[static_cast<size_t>(pattern)],
                                                        [&](int64_t line) { return line >= from && line <= to; });
  }

  void judge_oldest() {
    const Pending pending = std::move(pending_.front());
    pending_.pop_front();
    const Patterns::Rule& rule = *pending.rule;
    const int64_t at = pending.number;
    if (rule.close != no_pattern &&
        !is_seen(rule.close, std::max(at - close_reach.above, pending.traceback_start), at + close_reach.below))
      return;
    if (rule.near != no_pattern && !is_seen(rule.near, at - near_reach.above, at + near_reach.below)) return;
    if (is_seen(rule.unless, at - unless_reach.above, at + unless_reach.below)) return;

    const bool is_first = !hits_.contains(&rule);
    Values values = is_first ? named_groups(rule.sign->line, pending.line) : Values();
    // A pattern cannot count characters once Python has doubled each backslash.
    if (const auto path = values.find("long_path");
        path != values.end() && replace_all(path->second, R"(\\)", R"(\)").size() < windows_path_limit)
      return;
    Hit& hit = hits_.try_emplace(&rule, at, Strings(), std::move(values)).first->second;
    if (hit.evidence.size() == max_evidence_lines) return;
    if (std::string line = as_evidence(pending.line); !std::ranges::contains(hit.evidence, line))
      hit.evidence.push_back(std::move(line));
  }

  const Patterns& patterns_ = Patterns::get();
  std::vector<int> matches_;
  int64_t number_ = 0;
  int64_t traceback_start_ = 0;
  std::vector<std::deque<int64_t>> seen_{patterns_.size()};  // For each pattern, the recent lines that had it.
  std::deque<Pending> pending_;                              // Lines that wait for those below them.
  std::map<const Patterns::Rule*, Hit> hits_;
  std::map<int, Values> facts_;  // By pattern.

  std::string first_error_;
  std::string command_;
  bool command_follows_ = false;
};

}  // namespace

std::vector<Finding> explain_text(std::string_view log) {
  LogExplainer explainer;
  for (const std::string_view line : split_lines(log)) explainer.take(line.substr(0, max_line_bytes));
  return explainer.finish();
}

Result<std::vector<Finding>> explain_file(const fs::path& log) {
  LogExplainer explainer;
  return read_lines(log, [&](std::string_view line) { explainer.take(line); }).transform([&] {
    return explainer.finish();
  });
}

}  // namespace kcache
