// Ranks run one program, so compile 3/0 should be the same on all. One that only some ranks have is a recompile or a
// graph break, whose finding names those ranks.
#include <algorithm>
#include <ranges>

#include "diagnose/passes.hpp"

namespace kcache {
namespace {

using OnEachRank = std::map<int, const SurveyedCompile*>;

struct Split {
  const SurveyedCompile* usual = nullptr;  // Of the lowest rank among the most that agree.
  std::vector<const SurveyedCompile*> odd;
};

template <class Trait>
Split split_by(const OnEachRank& compiles, Trait trait) {
  std::map<std::invoke_result_t<Trait, const SurveyedCompile&>, size_t> counts;
  for (const SurveyedCompile* compile : compiles | std::views::values) ++counts[trait(*compile)];
  const auto count_of = [&](const SurveyedCompile* compile) { return counts[trait(*compile)]; };
  Split split{std::ranges::max(compiles | std::views::values, {}, count_of)};
  for (const SurveyedCompile* compile : compiles | std::views::values) {
    if (trait(*compile) != trait(*split.usual)) split.odd.push_back(compile);
  }
  return split;
}

Lead lead_of_split(const Split& split, const std::string& form, Argument usual, Argument odd) {
  Lead lead{form, {.cause = "rank-divergence", .form = form, .severity = Severity::warning}};
  lead.finding.arguments = {
      {"usual", std::move(usual)}, {"odd", std::move(odd)}, {"usual_rank", split.usual->rank.value_or(0)}};
  for (const SurveyedCompile* compile : split.odd) lead.shares.push_back({compile, compile->cost()});
  return lead;
}

// "all_reduce_" of "torch.ops._c10d_functional.all_reduce_.default". Waiting for one is no collective.
Strings collectives_of(const SurveyedCompile& compile) {
  Strings names;
  for (const std::string& operation : compile.traced.collectives) {
    const auto parts = split(operation, '.');
    const std::string_view name = parts.size() > 3 ? parts[3] : std::string_view(operation);
    if (name != "wait_tensor") names.emplace_back(name);
  }
  return names;
}

std::optional<Lead> differing_collectives(const OnEachRank& compiles, const Survey& survey) {
  // A hit logs no collectives.
  OnEachRank scheduled = compiles;
  std::erase_if(scheduled, [](const auto& item) { return item.second->traced.collectives.empty(); });
  if (scheduled.empty()) return std::nullopt;
  const Split split = split_by(scheduled, collectives_of);
  if (split.odd.empty()) return std::nullopt;

  const Strings usual = collectives_of(*split.usual);
  const Strings odd = collectives_of(*split.odd.front());
  const auto [usual_name, odd_name] = std::ranges::mismatch(usual, odd);
  Lead lead = lead_of_split(split, "collectives", usual_name == usual.end() ? "" : *usual_name,
                            odd_name == odd.end() ? "" : *odd_name);
  lead.finding.arguments["position"] = usual_name - usual.begin() + 1;
  lead.finding.evidence = {fmt::format("rank {}: {}", split.usual->rank.value_or(0), join(usual, ", ")),
                           fmt::format("rank {}: {}", split.odd.front()->rank.value_or(0), join(odd, ", "))};
  const Journal* journal = survey.journal();
  const bool ended_well = journal && journal->end && journal->end->exit_status == 0;
  if (!ended_well) lead.finding.severity = Severity::error;
  return lead;
}

std::optional<Lead> differing_graphs(const OnEachRank& compiles) {
  const Split by_name = split_by(compiles, [](const SurveyedCompile& compile) { return compile.name; });
  if (!by_name.odd.empty()) return lead_of_split(by_name, "function", by_name.usual->name, by_name.odd.front()->name);
  const auto operations = [](const SurveyedCompile& compile) { return compile.traced.graph.operations; };
  const Split by_size = split_by(compiles, operations);
  if (by_size.odd.empty()) return std::nullopt;
  return lead_of_split(by_size, "graph", operations(*by_size.usual), operations(*by_size.odd.front()));
}

std::optional<Lead> differing_hits(const OnEachRank& compiles) {
  Split split;
  std::set<std::string_view> missed;
  for (const SurveyedCompile* compile : compiles | std::views::values) {
    const CacheLookup* lookup = compile->traced.graph_lookup();
    if (!lookup || lookup->outcome == CacheLookup::Outcome::hit) continue;
    split.odd.push_back(compile);
    missed.insert(lookup->key);
  }
  for (const SurveyedCompile* compile : compiles | std::views::values | std::views::reverse) {
    const CacheLookup* lookup = compile->traced.graph_lookup();
    // In a shared cache, a slow rank hits what a quick one has just stored.
    if (lookup && lookup->outcome == CacheLookup::Outcome::hit && !missed.contains(lookup->key)) split.usual = compile;
  }
  if (!split.usual || split.odd.empty()) return std::nullopt;
  return lead_of_split(split, "cache", "", "");
}

}  // namespace

Leads find_rank_differences(const Survey& survey) {
  std::map<std::string_view, OnEachRank> by_id;
  std::vector<std::string_view> ids;  // In the order in which they began.
  std::map<int, std::set<std::pair<std::string_view, int>>> breaks_by_rank;
  for (const SurveyedCompile& compile : survey.compiles) {
    const TracedCompile& traced = compile.traced;
    if (!compile.rank || traced.pass != TracedCompile::Pass::forward || !traced.has_ended || traced.failure) continue;
    if (!by_id.contains(traced.id)) ids.push_back(traced.id);
    by_id[traced.id].try_emplace(*compile.rank, &compile);
    auto& breaks = breaks_by_rank[*compile.rank];
    for (const GraphBreak& graph_break : traced.breaks) {
      if (!graph_break.stack.empty()) breaks.emplace(graph_break.stack.front().file, graph_break.stack.front().line);
    }
  }
  const auto all_breaks = breaks_by_rank | std::views::values;
  const bool break_alike = std::ranges::adjacent_find(all_breaks, std::not_equal_to()) == all_breaks.end();

  Leads leads;
  for (const std::string_view id : ids) {
    const OnEachRank& compiles = by_id[id];
    if (compiles.size() < 2) continue;
    std::optional<Lead> lead = differing_collectives(compiles, survey);
    const bool is_first_compile = id.ends_with("/0");
    if (!lead && is_first_compile && break_alike) lead = differing_graphs(compiles);
    if (!lead && is_first_compile) lead = differing_hits(compiles);
    if (!lead) continue;
    const bool numbering_has_parted = lead->finding.form == "function";
    leads.push_back(*std::move(lead));
    if (numbering_has_parted) break;
  }
  return leads;
}

}  // namespace kcache
