// Why things were compiled, as a few root causes. Each has its cost, and they come costliest first, but that first
// compiles, which have no cure, come last.
#pragma once

#include "diagnose/changes.hpp"
#include "runs/run.hpp"

namespace kcache {

// The run must have been read with `pool`. Its misses are compared with its own earlier compiles, with the graphs that
// `cache` had before, and with those of `other` if it is given.
[[nodiscard]] std::vector<Finding> explain_run(const Snapshot& cache, const Run& run, KeyPartPool& pool,
                                               const Snapshot* other = nullptr, const Monitor& monitor = {});

// With no run: why a function has more than one graph, or why the graphs of `cache` would not hit in `other`.
[[nodiscard]] std::vector<Finding> explain_cache(const Snapshot& cache, const Snapshot* other = nullptr,
                                                 const Monitor& monitor = {});

}  // namespace kcache
