#include "diagnose/comparison.hpp"

#include <set>

#include "formats/serving.hpp"

namespace kcache {
namespace {

const Entry* graph_of(const Snapshot& cache, const Entry& entry) {
  if (entry.kind == Kind::graph || entry.file_ending(serving_factors_file)) return &entry;
  // Before vLLM wrote its factors down, and in SGLang, only the graphs inside say what was different.
  if (entry.kind == Kind::serving)
    return cache.used(entry, Kind::graph).empty() ? nullptr : cache.used(entry, Kind::graph).front();
  for (const EntryIndex next : entry.kind == Kind::autograd ? entry.uses : entry.used_by) {
    if (const Entry* graph = is_above(Kind::autograd, cache[next].kind) ? graph_of(cache, cache[next]) : nullptr)
      return graph;
  }
  return nullptr;
}

// With the parts that only the run lists.
std::vector<KeyedGraph> all_keyed_graphs(const Snapshot& cache, const Run* run, KeyPartPool& pool) {
  std::vector<KeyedGraph> graphs = keyed_graphs(cache, pool);
  std::set<std::string> known(std::from_range, graphs | std::views::transform(&KeyedGraph::key));
  for (const auto [trace, compile] : run ? run->compiles() : std::vector<Run::Compile>()) {
    for (const CacheLookup& lookup : compile->lookups) {
      const Entry* entry = lookup.parts.empty() ? nullptr : entry_with_key(cache, lookup.key);
      if (entry && known.insert(lookup.key).second)
        graphs.push_back({lookup.key, lookup.parts, trace->pytorch_version, entry->name, entry});
    }
  }
  return graphs;
}

}  // namespace

Result<Comparison> compare_graphs(const Snapshot& cache, const Entry& entry, const Snapshot& store, const Entry* other,
                                  const Run* run, KeyPartPool& pool) {
  const auto keyed = [&](const Snapshot& owner, const Entry& chosen) -> Result<KeyedGraph> {
    const Entry* graph = graph_of(owner, chosen);
    if (!graph) return fail("{} belongs to no graph, and only a graph's key can be explained", chosen.short_id());
    if (KeyedGraph stored = keyed_graph(owner, *graph, pool); !stored.parts.empty()) return stored;
    const auto traced = all_keyed_graphs(owner, run, pool);
    if (const auto found = std::ranges::find(traced, graph, &KeyedGraph::entry); found != traced.end()) return *found;
    return fail("{} does not list what went into its key. PyTorch stores that from 2.8 on; before, name its --trace",
                graph->short_id());
  };
  const Result<KeyedGraph> graph = keyed(cache, entry);
  if (!graph) return std::unexpected(graph.error());
  if (other) {
    return keyed(store, *other).transform([&](const KeyedGraph& before) {
      return Comparison{graph->entry, before.entry, compare_keys(before, *graph)};
    });
  }
  if (const Entry* same = &store == &cache ? nullptr : entry_with_key(store, graph->key))
    return Comparison{graph->entry, same};

  const std::vector<KeyedGraph> candidates = all_keyed_graphs(store, run, pool);
  Neighbours neighbours;
  for (const KeyedGraph& candidate : candidates) neighbours.add(candidate);
  Neighbour nearest = neighbours.nearest(*graph);
  if (!nearest.graph && &store != &cache && !candidates.empty() &&
      candidates.back().entry->kind == graph->entry->kind) {
    // Even an unrelated graph shows a difference of machine or version, which alone rules out every hit.
    nearest = {&candidates.back(), compare_keys(candidates.back(), *graph)};
    std::erase_if(nearest.changes, [](const Change& change) { return change.sort > Change::Sort::setting; });
    if (nearest.changes.empty()) nearest.graph = nullptr;
  }
  return Comparison{graph->entry, nearest.graph ? nearest.graph->entry : nullptr, std::move(nearest.changes)};
}

}  // namespace kcache
