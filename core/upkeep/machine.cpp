#include "upkeep/machine.hpp"

#include <atomic>

#include "cache/scan.hpp"
#include "cache/triton_folder.hpp"

namespace kcache {
namespace {

uint64_t bytes_in(const FolderStore& folder, const Monitor& monitor) {
  std::atomic<uint64_t> bytes = 0;
  folder.walk(monitor, [&](const Listing& listing) {
    for (const File& file : listing.files) bytes += file.status.bytes;
  });
  return bytes;
}

// A place inside another is seen by that one's scan.
std::vector<CachePlace> outermost_places(const fs::path& root) {
  std::vector<CachePlace> places = usual_cache_places();
  places.push_back({root, "--cache-dir", is_folder(root)});
  std::vector<CachePlace> kept;
  for (const CachePlace& place : places) {
    const auto holds_it = [&](const CachePlace& other) { return is_within(place.path, other.path); };
    if (!place.exists || std::ranges::any_of(kept, holds_it)) continue;
    std::erase_if(kept, [&](const CachePlace& other) { return is_within(other.path, place.path); });
    kept.push_back(place);
  }
  return kept;
}

// What each of the caches that `can_give` may keep, if `excess` bytes are to go from them, the oldest first.
std::vector<uint64_t> share_out(std::span<const MachineCache> caches, const std::vector<bool>& can_give,
                                uint64_t excess) {
  std::vector<std::tuple<Moment, size_t, uint64_t>> removable;
  std::vector<uint64_t> limits;
  for (const auto [index, each] : std::views::enumerate(caches)) {
    limits.push_back(each.bytes);
    if (!can_give[index]) continue;
    for (const Entry& entry : each.cache->entries) {
      if (entry.kind != Kind::other && !lies_outside(entry))
        removable.emplace_back(entry.last_used, index, entry.bytes);
    }
  }
  std::ranges::sort(removable);
  for (const auto& [last_used, index, bytes] : removable) {
    const uint64_t taken = std::min(bytes, excess);
    limits[index] -= taken;
    excess -= taken;
  }
  return limits;
}

}  // namespace

std::vector<MachineCache> machine_caches(const fs::path& root, const Monitor& monitor) {
  std::vector<MachineCache> caches;
  for (const CachePlace& place : outermost_places(root)) {
    const Result<FolderStore> folder = FolderStore::open(place.path);
    if (!folder) continue;
    SnapshotPtr cache = place.is_for_pruning ? scan({.root = place.path}, monitor) : nullptr;
    const uint64_t bytes = cache ? compute_stats(*cache).all.bytes : bytes_in(*folder, monitor);
    if (cache && !looks_like_cache(*cache)) cache = nullptr;
    if (bytes > 0) caches.push_back({place, bytes, std::move(cache)});
  }
  std::ranges::stable_sort(caches, std::greater(), &MachineCache::bytes);
  return caches;
}

MachinePlan plan_machine_prune(std::span<const MachineCache> caches, const PrunePolicy& policy) {
  std::vector<Plan> plans(caches.size(), {.purpose = Plan::Purpose::prune});
  std::vector<Usage> usages;
  std::vector<bool> can_give;
  uint64_t total = 0;
  for (const MachineCache& each : caches) {
    usages.push_back(each.cache ? Usage::of(each.cache->root) : Usage());
    can_give.push_back(each.cache != nullptr);
    if (each.cache) total += each.bytes;
  }
  uint64_t excess = total - std::min(total, policy.max_bytes.value_or(total));

  // A cache that cannot give its share, as beside a running job, gives what it can, and the rest is shared out again.
  for (bool is_settled = false; !is_settled;) {
    is_settled = true;
    const std::vector<uint64_t> limits = share_out(caches, can_give, excess);
    for (size_t index = 0; index < caches.size(); ++index) {
      if (!can_give[index]) continue;
      PrunePolicy own = policy;
      own.max_bytes = limits[index];
      plans[index] = plan_prune(*caches[index].cache, own, usages[index]);
      if (plans[index].meets_limits) continue;
      excess -= std::min(excess, plans[index].freed_bytes());
      can_give[index] = false;
      is_settled = false;
    }
  }

  for (const Plan& plan : plans) total -= plan.freed_bytes();
  const bool meets_budget = total <= policy.max_bytes.value_or(total);
  for (Plan& plan : plans) {
    plan.meets_limits = true;
    if (meets_budget) plan.obstacles.clear();
  }
  return {std::move(plans), meets_budget};
}

}  // namespace kcache
