#pragma once

#include "cache/snapshot.hpp"

// A log may name a line of generated code, which a finding has as its argument `generated`. The cache knows which line
// of the model that came from.

namespace kcache {

[[nodiscard]] std::optional<int> generated_line_of(const Finding& finding);

void place_generated_code(std::span<Finding> findings, const Snapshot& cache);

// Scans a cache only for a finding that needs it: `cache` if that is not empty, or else the one that has the file on
// this machine.
void place_generated_code(std::span<Finding> findings, const fs::path& cache);

}  // namespace kcache
