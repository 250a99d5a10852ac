#pragma once

#include "cache/snapshot.hpp"

namespace kcache {

// What a linked cache says about its entries beyond their own files: folders that could not be listed, held locks,
// Triton kernels without a build, size, last use.
void settle_states(Snapshot& cache);

// By an entry's own files. Taking a lock rewrites it, so where there is one, access times add only the noise of
// readers.
[[nodiscard]] Moment own_last_use(const Entry& entry);

// Makes each entry as recent as its users, and a hash directory as recent as anything in it. `last_uses` goes by index.
void spread_use(const Snapshot& cache, std::span<Moment> last_uses);

}  // namespace kcache
