#pragma once

#include <optional>

#include "upkeep/plan.hpp"

namespace kcache {

struct Outcome {
  Plan done;                   // The steps that were carried out, and all that was skipped.
  std::optional<Error> error;  // What stopped the rest: a read-only or full disk, or a cancel.
};

// Checks each entry again under its lock, and skips it, with all that it uses, if it changed since the scan. Going from
// the top down, it leaves a cache that PyTorch can use wherever it is killed.
[[nodiscard]] Outcome apply(const Snapshot& cache, const Plan& plan, const Monitor& monitor = {});

}  // namespace kcache
