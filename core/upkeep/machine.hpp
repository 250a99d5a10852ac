// Every compile cache of this machine, and one budget for them all.
#pragma once

#include "cache/stats.hpp"
#include "upkeep/plan.hpp"

namespace kcache {

struct MachineCache {
  CachePlace place;
  uint64_t bytes = 0;
  SnapshotPtr cache;  // Null for one that is only measured: it may not be changed, or does not look like a cache.
};

struct MachinePlan {
  std::vector<Plan> plans;  // One for each cache. None has a limit of its own to miss.
  bool meets_budget = true;
};

// Those that have any file, the largest first. `root` is the one that the user named, if it is a folder.
[[nodiscard]] std::vector<MachineCache> machine_caches(const fs::path& root, const Monitor& monitor = {});

// A plan for each. The size limit is for all together, and what was used least recently goes first, wherever it is.
// Those that are only measured have an empty plan, and do not count.
[[nodiscard]] MachinePlan plan_machine_prune(std::span<const MachineCache> caches, const PrunePolicy& policy);

}  // namespace kcache
