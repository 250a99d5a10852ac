#include "cache/snapshot.hpp"

#include <algorithm>
#include <deque>
#include <numeric>
#include <set>

namespace kcache {
namespace {

std::vector<const Entry*> of_kind(const Snapshot& cache, std::span<const EntryIndex> indices, Kind kind) {
  std::vector<const Entry*> found;
  for (const EntryIndex index : indices) {
    if (cache[index].kind == kind) found.push_back(&cache[index]);
  }
  return found;
}

}  // namespace

const Entry* Snapshot::find(std::string_view id) const {
  const auto found = std::ranges::lower_bound(entries, id, {}, &Entry::id);
  return found != entries.end() && found->id == id ? &*found : nullptr;
}

std::vector<const Entry*> Snapshot::users(const Entry& entry, Kind kind) const {
  return of_kind(*this, entry.used_by, kind);
}

std::vector<const Entry*> Snapshot::used(const Entry& entry, Kind kind) const {
  return of_kind(*this, entry.uses, kind);
}

std::vector<EntryIndex> Snapshot::reached_from(std::span<const EntryIndex> start) const {
  std::set<EntryIndex> reached;
  std::deque<EntryIndex> waiting(start.begin(), start.end());
  while (!waiting.empty()) {
    const EntryIndex index = waiting.back();
    waiting.pop_back();
    if (reached.insert(index).second) waiting.append_range(entries[index].uses);
  }
  return {reached.begin(), reached.end()};
}

std::vector<EntryIndex> Snapshot::top_down() const {
  std::vector<EntryIndex> order(entries.size());
  std::ranges::iota(order, 0);
  std::ranges::stable_sort(order, {}, [&](EntryIndex index) { return level_of(entries[index].kind); });
  return order;
}

}  // namespace kcache
