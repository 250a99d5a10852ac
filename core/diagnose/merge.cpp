#include "diagnose/merge.hpp"

#include <algorithm>
#include <ranges>

#include "formats/logged_stack.hpp"

namespace kcache {
namespace {

void absorb(Lead& kept, Lead& other) {
  kept.comes_first = kept.comes_first || other.comes_first;
  kept.runs_eagerly = kept.runs_eagerly || other.runs_eagerly;
  kept.shares.append_range(other.shares);
  Finding& finding = kept.finding;
  finding.ranks.append_range(other.finding.ranks);
  if (other.is_only_logged) return;
  finding.severity = std::min(finding.severity, other.finding.severity);
  finding.count += other.finding.count;
  if (other.finding.cost) finding.cost = finding.cost.value_or(Seconds(0)) + *other.finding.cost;
}

// Ranks compile side by side, so a cure saves the job only what it saves the slowest of them.
Seconds cost_of(std::span<const Lead::Share> shares) {
  std::map<std::optional<int>, Seconds> by_rank;
  for (const Lead::Share& share : shares) by_rank[share.compile->rank] += share.cost;
  return std::ranges::max(by_rank | std::views::values);
}

Strings functions_of(std::span<const Lead::Share> shares) {
  Strings names;
  std::set<std::string_view> seen;
  for (const Lead::Share& share : shares) {
    if (seen.insert(share.compile->name).second) names.push_back(share.compile->name);
  }
  return names;
}

// Of a compile that failed, the kernel is what can be rebuilt or exported.
std::string entry_to_show(const Snapshot& cache, const TracedCompile& compile) {
  const Entry* entry = entry_of(cache, compile);
  if (!entry) return "";
  for (const EntryIndex used : entry->uses) {
    if (compile.has_failed() && cache[used].state == State::failed) return cache[used].id;
  }
  return entry->id;
}

void fill_from_shares(Lead& lead, const Survey& survey) {
  Finding& finding = lead.finding;
  const TracedCompile& first = lead.shares.front().compile->traced;
  if (finding.count == 0) finding.count = lead.shares.size();
  if (!finding.cost) finding.cost = cost_of(lead.shares);
  if (finding.entry.empty()) finding.entry = entry_to_show(survey.evidence.cache, first);
  if (finding.stack.empty()) finding.stack = model_frames(first.stack);
  if (finding.place.file.empty()) finding.place = place_in(first.stack);
  finding.arguments.emplace("function", functions_of(lead.shares));
  for (const Lead::Share& share : lead.shares) {
    finding.compiles.emplace_back(share.compile->trace.pid, share.compile->traced.start);
    if (const std::optional<int> rank = share.compile->rank) finding.ranks.push_back(*rank);
  }
}

void settle_ranks(Finding& finding, const Survey& survey) {
  const std::set<int> ranks(std::from_range, finding.ranks);
  finding.ranks.assign_range(ranks);
  if (ranks.empty() || survey.ranks.size() < 2) return;
  const Strings numbers(std::from_range, ranks | std::views::transform([](int rank) { return std::to_string(rank); }));
  finding.arguments["ranks"] = numbers;
  finding.arguments["rank_count"] = ranks.size();
  if (!std::ranges::includes(ranks, survey.ranks))
    finding.remarks.emplace_back(ranks.size() == 1 ? "one-rank" : "some-ranks");
  else if (finding.severity != Severity::note)
    finding.remarks.emplace_back("all-ranks");
}

}  // namespace

Leads merge_leads(Leads leads, const Survey& survey) {
  std::ranges::stable_partition(leads, std::not_fn(&Lead::is_only_logged));
  Leads merged;
  std::map<std::string, size_t> by_identity;
  std::map<std::string, size_t> by_traced_cause;
  for (Lead& lead : leads) {
    const auto traced = by_traced_cause.find(lead.finding.cause);
    if (lead.is_only_logged && traced != by_traced_cause.end()) {
      absorb(merged[traced->second], lead);
      continue;
    }
    const auto [position, is_new] = by_identity.try_emplace(lead.finding.cause + " " + lead.identity, merged.size());
    if (!is_new) {
      absorb(merged[position->second], lead);
      continue;
    }
    if (!lead.is_only_logged) by_traced_cause.try_emplace(lead.finding.cause, merged.size());
    merged.push_back(std::move(lead));
  }
  for (Lead& lead : merged) {
    if (!lead.shares.empty()) fill_from_shares(lead, survey);
    settle_ranks(lead.finding, survey);
  }
  return merged;
}

void rank_leads(Leads& leads) {
  std::ranges::stable_sort(leads, {}, [](const Lead& lead) {
    const Severity severity = lead.finding.severity;
    // Errors keep the order of the passes, and of the job.
    if (severity == Severity::error) return std::tuple(!lead.comes_first, severity, false, Seconds(0));
    const Seconds weight = lead.weight.value_or(lead.finding.cost.value_or(Seconds(0)));
    return std::tuple(!lead.comes_first, severity, !lead.runs_eagerly, -weight);
  });
}

}  // namespace kcache
