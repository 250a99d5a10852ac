#include "runs/run_copy.hpp"

#include <algorithm>

namespace kcache {
namespace {

// An autograd record that missed is saved only once its backward has run, which it need not.
Strings keys_of_results(const Snapshot& cache, const TracedCompile& compile) {
  Strings keys;
  for (const CacheLookup& lookup : compile.lookups) {
    const bool is_saved = lookup.outcome == CacheLookup::Outcome::miss && lookup.layer == CacheLookup::Layer::graph;
    if (!lookup.key.empty() && (is_saved || lookup.outcome == CacheLookup::Outcome::hit)) keys.push_back(lookup.key);
  }
  return keys.empty() && cache.root.is_folder() ? compile.wrapper_keys : keys;
}

}  // namespace

std::vector<EntryIndex> entries_to_ship(const Snapshot& cache, const Run& run) {
  std::vector<EntryIndex> entries = touched_entries(cache, run);
  std::vector<EntryIndex> more;
  for (const EntryIndex index : entries) {
    if (const auto unit = cache[index].unit) more.push_back(*unit);
  }
  for (const Entry& entry : cache.entries) {
    if (entry.kind == Kind::other || is_self_contained(entry.kind)) more.push_back(cache.index_of(entry));
  }
  entries.append_range(more);
  put_in_order(entries);
  return entries;
}

std::vector<EntryIndex> entries_made_by(const Snapshot& cache, const Run& run) {
  std::vector<EntryIndex> entries;
  if (run.journal && run.journal->has_own_cache()) return entries;
  for (const auto [trace, compile] : run.compiles()) {
    for (const CacheLookup& lookup : compile->lookups) {
      const Entry* graph = lookup.outcome == CacheLookup::Outcome::miss ? entry_with_key(cache, lookup.key) : nullptr;
      if (graph) entries.push_back(cache.index_of(*graph));
    }
    for (const std::string& key : compile->wrapper_keys) {
      const Entry* wrapper = entry_with_key(cache, key);
      if (wrapper && wrapper->used_by.empty()) entries.push_back(cache.index_of(*wrapper));
    }
  }
  put_in_order(entries);
  return entries;
}

std::vector<Finding> absent_from(const Snapshot& cache, const Run& run) {
  std::vector<Finding> findings;
  for (const RunGap& gap : run.gaps) {
    if (gap.sort == RunGap::Sort::unreadable_trace)
      findings.push_back({.cause = "run-not-in-cache", .form = "unread-trace", .arguments = {{"error", gap.detail}}});
  }
  std::set<std::string> reported;
  for (const auto [trace, compile] : run.compiles()) {
    if (compile->has_failed()) continue;
    const Strings keys = keys_of_results(cache, *compile);
    const auto absent = std::ranges::find_if(keys, [&](const std::string& key) { return !entry_with_key(cache, key); });
    if (absent == keys.end() || !reported.insert(*absent).second) continue;
    findings.push_back({.cause = "run-not-in-cache",
                        .arguments = {{"function", compile_name(*compile)}, {"key", absent->substr(0, 10)}}});
  }
  const auto is_cached_work = [&](EntryIndex index) { return is_keyed(cache[index].kind); };
  if (findings.empty() && std::ranges::none_of(touched_entries(cache, run), is_cached_work))
    findings.push_back({.cause = "run-not-in-cache", .form = "nothing-used"});
  return findings;
}

}  // namespace kcache
