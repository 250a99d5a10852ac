#pragma once

#include "upkeep/plan.hpp"

namespace kcache {

// Damage, unless it is in a build under $TRITON_CACHE_DIR, outside the cache.
[[nodiscard]] bool is_repairable(const Finding& finding);

// The least that makes PyTorch work again after `verify` found this damage: a file is restored from another copy in the
// cache where there is one, and else removed with whatever PyTorch would wrongly keep beside it. An entry is
// skipped if a file that could not be read would go with it.
[[nodiscard]] Plan plan_repair(const Snapshot& cache, std::span<const Finding> findings);

}  // namespace kcache
