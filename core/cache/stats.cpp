#include "cache/stats.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "cache/triton_folder.hpp"

namespace kcache {
namespace {

template <class Key>
std::vector<std::pair<Key, Total>> largest_first(const std::map<Key, Total>& totals) {
  std::vector<std::pair<Key, Total>> sorted(totals.begin(), totals.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& item) { return item.second.bytes; });
  return sorted;
}

}  // namespace

bool is_within(const fs::path& path, const fs::path& folder) {
  std::error_code ignored;
  const fs::path outer = fs::weakly_canonical(folder, ignored);
  return std::ranges::mismatch(outer, fs::weakly_canonical(path, ignored)).in1 == outer.end();
}

void Total::add(const Entry& entry) {
  ++entries;
  if (lies_outside(entry)) return;  // Its folder is among the other caches.
  files += entry.files.size();
  bytes += entry.bytes;
  if (entry.kind == Kind::graph && entry.compile_time)
    compile_time = compile_time.value_or(Seconds(0)) + *entry.compile_time;
}

Stats compute_stats(const Snapshot& cache) {
  Stats stats;
  std::map<Kind, Total> kinds;
  std::map<const ModelFunction*, Total> functions;
  for (const Entry& entry : cache.entries) {
    stats.all.add(entry);
    kinds[entry.kind].add(entry);
    if (entry.function) functions[&cache.functions[*entry.function]].add(entry);
    ++stats.states.at(std::to_underlying(entry.state));
  }
  stats.kinds = largest_first(kinds);
  stats.functions = largest_first(functions);
  return stats;
}

std::vector<OtherCache> other_caches(const fs::path& root) {
  std::vector<OtherCache> caches;
  for (const CachePlace& place : usual_cache_places()) {
    const auto folder = FolderStore::open(place.path);
    if (!folder || is_within(place.path, root)) continue;
    std::atomic<uint64_t> bytes = 0;
    std::atomic<uint64_t> header_bytes = 0;
    folder->walk({}, [&](const Listing& listing) {
      for (const File& file : listing.files)
        (listing.path.starts_with("precompiled_headers") ? header_bytes : bytes) += file.status.bytes;
    });
    if (bytes > 0) caches.push_back({place, bytes});
    if (header_bytes > 0)
      caches.push_back(
          {{place.path / "precompiled_headers", "`kcache prune --headers` removes them", true, false}, header_bytes});
  }
  return caches;
}

}  // namespace kcache
