// The keys of two graphs that a person has named, side by side.
#pragma once

#include "diagnose/changes.hpp"
#include "runs/run.hpp"

namespace kcache {

struct Comparison {
  const Entry* graph = nullptr;
  const Entry* other = nullptr;  // Null when nothing is near.
  std::vector<Change> changes;
};

// An entry stands for its graph. With no `other`, the nearest graph of `store` is taken, which may be `cache` itself.
// Before PyTorch 2.8 only a trace lists the parts of a key; `run` may be null.
[[nodiscard]] Result<Comparison> compare_graphs(const Snapshot& cache, const Entry& entry, const Snapshot& store,
                                                const Entry* other, const Run* run, KeyPartPool& pool);

}  // namespace kcache
