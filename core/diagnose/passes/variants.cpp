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

}  // namespace

Leads find_variants(const Survey& survey) {
  const Evidence& evidence = survey.evidence;
  const Snapshot* other = evidence.other;
  const std::vector<KeyedGraph> graphs = keyed_graphs(evidence.cache, evidence.pool, evidence.monitor);
  std::vector<KeyedGraph> others;
  if (other) others = keyed_graphs(*other, evidence.pool, evidence.monitor);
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
