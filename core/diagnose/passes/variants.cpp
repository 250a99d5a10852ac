// With no run: why a function has more than one graph, or why the graphs of this cache would not hit in another.
#include <algorithm>

#include "diagnose/key_change.hpp"
#include "diagnose/passes.hpp"

namespace kcache {
namespace {

Lead lead_of_variant(const KeyedGraph& graph, const Neighbour& neighbour) {
  const Entry& entry = *graph.entry;
  const std::string function = replace_all(entry.name, " (backward)", "");
  Lead lead{"absent", {.cause = "first-compile", .form = "other-cache", .severity = Severity::note}};
  if (neighbour.graph) lead = lead_of_changes(neighbour.changes, function);

  Finding& finding = lead.finding;
  const bool is_serving = entry.kind == Kind::serving;
  if (is_serving && neighbour.graph) finding.cause = "serving-factor-changed";
  finding.entry = entry.id;
  finding.count = 1;
  finding.cost = entry.compile_time.value_or(Seconds(0));
  finding.arguments["function"] = function;
  finding.remarks.emplace_back(is_serving ? "serving-caches" : "graphs");
  return lead;
}

std::vector<const Entry*> graphs_only_in(const Snapshot& cache, const Snapshot& other) {
  std::vector<const Entry*> graphs;
  for (const Entry& entry : cache.entries) {
    if (entry.kind == Kind::graph && !entry_with_key(other, entry.key)) graphs.push_back(&entry);
  }
  return graphs;
}

// Where a cache does not list the parts of its keys, as before PyTorch 2.8, only its graphs' functions and inputs tell.
std::optional<Lead> lead_without_parts(const Snapshot& cache, const Snapshot& other, bool has_parts,
                                       bool other_has_parts) {
  const auto has_graph = [](const Snapshot& store) {
    return std::ranges::contains(store.entries, Kind::graph, &Entry::kind);
  };
  Finding finding{.cause = "other-graphs", .severity = Severity::warning};
  const std::vector<const Entry*> missing = graphs_only_in(cache, other);
  if (missing.empty() && has_graph(cache)) return std::nullopt;
  finding.count = missing.size();
  if (!has_graph(cache) || !has_graph(other)) {
    finding.form = has_graph(cache) ? "none-there" : "none-here";
    return Lead{"", std::move(finding)};
  }
  if (has_parts != other_has_parts) finding.form = has_parts ? "older-there" : "older-here";

  const auto descriptions = [](std::span<const Entry* const> graphs) {
    std::set<std::string> texts;
    for (const Entry* graph : graphs) texts.insert(graph->name + " " + graph->variant);
    return texts;
  };
  const std::set<std::string> here = descriptions(missing);
  const std::set<std::string> there = descriptions(graphs_only_in(other, cache));
  const auto list = [&](std::string_view label, const std::set<std::string>& own, const std::set<std::string>& others) {
    const auto is_own = [&](const std::string& text) { return !others.contains(text); };
    for (const std::string& text : own | std::views::filter(is_own) | std::views::take(4))
      finding.evidence.push_back(fmt::format("{} {}", label, text));
  };
  list("only here: ", here, there);
  list("only there:", there, here);
  if (finding.form.empty() && finding.evidence.empty()) finding.form = "alike";
  return Lead{"", std::move(finding)};
}

}  // namespace

Leads find_variants(const Survey& survey) {
  const Evidence& evidence = survey.evidence;
  const Snapshot* other = evidence.other;
  const std::vector<KeyedGraph> graphs = keyed_graphs(evidence.cache, evidence.pool, evidence.monitor);
  std::vector<KeyedGraph> others;
  if (other) others = keyed_graphs(*other, evidence.pool, evidence.monitor);
  if (other && (graphs.empty() || others.empty())) {
    if (auto lead = lead_without_parts(evidence.cache, *other, !graphs.empty(), !others.empty()))
      return {*std::move(lead)};
  }

  Neighbours neighbours;
  for (const KeyedGraph& graph : others) neighbours.add(graph);

  Leads leads;
  std::set<std::string_view> seen;  // Each rank has its own copy of a graph.
  for (const KeyedGraph& graph : graphs) {
    evidence.monitor.throw_if_stopped();
    if (!seen.insert(graph.key).second || (other && entry_with_key(*other, graph.key))) continue;
    const Neighbour neighbour = neighbours.nearest(graph);
    if (!other) neighbours.add(graph);
    if (neighbour.graph || other) leads.push_back(lead_of_variant(graph, neighbour));
  }
  return leads;
}

}  // namespace kcache
