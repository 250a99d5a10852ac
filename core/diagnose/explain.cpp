#include "diagnose/explain.hpp"

#include <algorithm>

#include "diagnose/log_sieve.hpp"
#include "diagnose/sightings.hpp"
#include "diagnose/specifics.hpp"
#include "formats/json_log.hpp"
#include "formats/log_files.hpp"
#include "sys/unicode.hpp"

namespace kcache {
namespace {

constexpr int weak_weight = 30;
constexpr size_t max_warnings = 200;

bool is_error(const Sighting& sighting) { return sighting.finding.severity == Severity::error; }

// What ended the job, then errors that it outlived, then warnings.
auto order_of(const Sighting& sighting) {
  return std::tuple(sighting.finding.severity, sighting.is_suppressed, -sighting.weight);
}

// Each rank repeats an error, and so does each function that meets it. A warning is news at each place.
bool is_same_story(const Sighting& a, const Sighting& b) {
  if (a.cause != b.cause) return false;
  if (is_error(a) || is_error(b) || a.cause->suppresses) return true;
  return a.finding.form == b.finding.form && a.finding.place.same_place(b.finding.place);
}

void absorb(Finding& finding, Finding repeat) {
  if (finding.place.file.empty()) {
    finding.place = std::move(repeat.place);
    finding.stack = std::move(repeat.stack);
  }
  finding.arguments.merge(repeat.arguments);
  for (const int rank : repeat.ranks) {
    const auto after = std::ranges::lower_bound(finding.ranks, rank);
    if (after == finding.ranks.end() || *after != rank) finding.ranks.insert(after, rank);
  }
  for (std::string& line : repeat.evidence) {
    if (finding.evidence.size() < max_evidence_lines && !std::ranges::contains(finding.evidence, line))
      finding.evidence.push_back(std::move(line));
  }
}

class Explanation {
 public:
  void take(std::string_view line) { sieve_.take(line); }

  void end_log(const std::string& name) {
    sieve_.finish();
    for (Sighting& sighting : sightings_) sighting.finding.arguments.emplace("log_name", printable_line(name));
    ++logs_;
  }

  std::vector<Finding> findings() && {
    std::ranges::stable_sort(sightings_, {}, order_of);
    std::vector<Finding> findings;
    for (Sighting& sighting : sightings_) {
      const bool is_weak = is_error(sighting) && sighting.weight <= weak_weight;
      if (logs_ > 1) sighting.finding.remarks.emplace_back("found-in-log");
      if (!is_weak || sighting.weight >= sightings_.front().weight) findings.push_back(std::move(sighting.finding));
    }
    return findings;
  }

 private:
  void add(Sighting sighting) {
    const auto known =
        std::ranges::find_if(sightings_, [&](const Sighting& each) { return is_same_story(each, sighting); });
    if (known == sightings_.end()) {
      if (is_error(sighting) || sightings_.size() < max_warnings) sightings_.push_back(std::move(sighting));
      return;
    }
    if (order_of(sighting) < order_of(*known)) std::swap(sighting, *known);
    sighting.finding.arguments.erase("log_name");
    absorb(known->finding, std::move(sighting.finding));
  }

  std::vector<Sighting> sightings_;
  size_t logs_ = 0;
  LogSieve sieve_{[this](std::span<const std::string_view> lines, LineRange own) {
    for (Sighting& sighting : find_sightings(Passage(lines), own)) add(std::move(sighting));
  }};
};

}  // namespace

std::vector<Finding> find_causes(std::string_view text) {
  Explanation explanation;
  JsonLog json([&](std::string_view line) { explanation.take(line); });
  LineSplitter lines([&](std::string_view line) { json.take(line); }, max_json_log_bytes);
  try {
    lines.feed(text);
    lines.finish();
    json.finish();
  } catch (const Error&) {
    // Text that only starts like UTF-16 or like a notebook.
    for (const std::string_view line : split_lines(text)) explanation.take(line.substr(0, max_line_bytes));
  }
  explanation.end_log("");
  return std::move(explanation).findings();
}

Result<std::vector<Finding>> find_causes_in_files(std::span<const fs::path> logs) {
  Explanation explanation;
  const auto take_line = [&](std::string_view line) { explanation.take(line); };
  const auto end_log = [&](const std::string& name) { explanation.end_log(name); };
  for (const fs::path& log : logs) {
    if (const Result<> outcome = read_logs_at(log, take_line, end_log); !outcome)
      return std::unexpected(outcome.error());
  }
  return std::move(explanation).findings();
}

}  // namespace kcache
