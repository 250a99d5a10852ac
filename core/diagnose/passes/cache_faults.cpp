// Entries that failed to compile or are damaged. Of a run, only those that it touched: the others are another job's.
#include <algorithm>
#include <ranges>

#include "diagnose/complete.hpp"
#include "diagnose/passes.hpp"

namespace kcache {
namespace {

std::vector<const Entry*> faulty_entries(const Survey& survey) {
  const Snapshot& cache = survey.evidence.cache;
  std::vector<const Entry*> entries;
  for (const Entry& entry : cache.entries) {
    if (has_fault(entry)) entries.push_back(&entry);
  }
  const Run* run = survey.evidence.run;
  if (!run || entries.empty()) return entries;

  const std::vector<EntryIndex> touched = touched_entries(cache, *run);
  // The trace names the function whose kernel failed, which the cache cannot. And if no compile failed, the run did
  // not need that kernel, as when autotuning drops a candidate.
  const bool trace_tells = !survey.compiles.empty();
  std::erase_if(entries, [&](const Entry* entry) {
    return !std::ranges::contains(touched, cache.index_of(*entry)) || (entry->state == State::failed && trace_tells);
  });
  return entries;
}

}  // namespace

Leads find_cache_faults(const Survey& survey) {
  const Snapshot& cache = survey.evidence.cache;
  if (survey.evidence.other) return {};
  Leads leads;
  for (const Finding& finding : cache.findings) leads.push_back({finding.file, finding});

  std::map<std::string, std::vector<Finding>> by_cause;
  for (const Entry* entry : faulty_entries(survey)) {
    Finding finding = entry->findings.front();
    complete_findings({&finding, 1});
    by_cause[finding.cause].push_back(std::move(finding));
  }
  for (std::vector<Finding>& findings : by_cause | std::views::values) {
    Finding& first = findings.front();
    if (findings.size() > 1) {
      first.arguments["more_entries"] = findings.size() - 1;
      first.remarks.emplace_back("more-entries");
    }
    leads.push_back({"entries", std::move(first)});
  }
  return leads;
}

}  // namespace kcache
