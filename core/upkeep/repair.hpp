#pragma once

#include "upkeep/plan.hpp"

namespace kcache {

// The least that makes PyTorch work again after `verify` found this damage: a file is restored from another copy in the
// cache where there is one, and else removed with whatever PyTorch would wrongly keep beside it.
[[nodiscard]] Plan plan_repair(const Snapshot& cache, std::span<const Finding> findings);

}  // namespace kcache
