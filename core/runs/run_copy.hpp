// What a copy of a run needs.
#pragma once

#include "runs/run.hpp"

namespace kcache {

// What the run touched, the hash directories that those lie in, and the files of which no trace says who reads them.
[[nodiscard]] std::vector<EntryIndex> entries_to_ship(const Snapshot& cache, const Run& run);

// The graphs that the run compiled and did not just load, and the wrappers that it made without one.
[[nodiscard]] std::vector<EntryIndex> entries_made_by(const Snapshot& cache, const Run& run);

// The run's compiles of which the cache has no result, and why the run may have had more.
[[nodiscard]] std::vector<Finding> absent_from(const Snapshot& cache, const Run& run);

}  // namespace kcache
