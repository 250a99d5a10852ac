#include "diagnose/explain.hpp"

#include <algorithm>

#include "diagnose/log_sieve.hpp"
#include "diagnose/sightings.hpp"
#include "diagnose/specifics.hpp"
#include "sys/line_reader.hpp"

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
  [[nodiscard]] LogSieve sieve() {
    return LogSieve([this](std::span<const std::string_view> lines) {
      for (Sighting& sighting : find_sightings(Passage(lines))) add(std::move(sighting));
    });
  }

  std::vector<Finding> findings() && {
    std::ranges::stable_sort(sightings_, {}, order_of);
    std::vector<Finding> findings;
    for (Sighting& sighting : sightings_) {
      const bool is_weak = is_error(sighting) && sighting.weight <= weak_weight;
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
    absorb(known->finding, std::move(sighting.finding));
  }

  std::vector<Sighting> sightings_;
};

}  // namespace

std::vector<Finding> find_causes(std::string_view text) {
  Explanation explanation;
  LogSieve sieve = explanation.sieve();
  for (const std::string_view line : split_lines(text)) {
    for (const std::string_view redrawn : split(line, '\r')) sieve.take(redrawn.substr(0, max_line_bytes));
  }
  sieve.finish();
  return std::move(explanation).findings();
}

Result<std::vector<Finding>> find_causes_in_files(std::span<const fs::path> logs) {
  Explanation explanation;
  for (const fs::path& log : logs) {
    LogSieve sieve = explanation.sieve();
    const Result<> outcome = read_lines(log, [&](std::string_view line) { sieve.take(line); });
    if (!outcome) return std::unexpected(outcome.error());
    sieve.finish();
  }
  return std::move(explanation).findings();
}

}  // namespace kcache
