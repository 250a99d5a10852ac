#pragma once

#include "cache/plan.hpp"

namespace kcache {

// The least that makes PyTorch work again after `verify` found this damage: a file is restored from another copy in the
// cache where there is one, and else removed with whatever PyTorch would wrongly keep beside it. An entry is
// skipped if a file that could not be read would go with it.
[[nodiscard]] Plan plan_repair(const Snapshot& cache, std::span<const Finding> findings);

}  // namespace kcache
