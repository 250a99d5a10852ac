#pragma once

#include <span>
#include <vector>

#include "cache/snapshot.hpp"

namespace kcache {

// The damage among these Triton builds that only a graph's own copy of the binary shows. They are in order of id.
[[nodiscard]] std::vector<Finding> binaries_unlike_their_copies(const Snapshot& cache,
                                                                std::span<const EntryIndex> builds,
                                                                const Monitor& monitor);

}  // namespace kcache
