#pragma once

#include <functional>
#include <vector>

#include "cache/snapshot.hpp"

namespace kcache {

struct BundleComparison {
  std::vector<bool> has_sound_binaries;  // By index: the builds whose binaries are whole, and like a graph's copies.
  std::vector<Finding> findings;         // Of binaries that differ.
};

// Compares the binaries of the wanted Triton builds with the copies that graphs hold, which shows damage that nothing
// else does.
[[nodiscard]] BundleComparison compare_with_bundles(const Snapshot& cache,
                                                    const std::function<bool(EntryIndex)>& is_wanted,
                                                    const Monitor& monitor);

}  // namespace kcache
