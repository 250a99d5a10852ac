#pragma once

#include <vector>

#include "cache/snapshot.hpp"

namespace kcache {

// Damage that lies outside an entry's own files: it needs a part that is missing or damaged, and that nothing writes
// again. What cannot be read is never taken for missing.
[[nodiscard]] std::vector<Finding> missing_parts(const Snapshot& cache, const Entry& entry);

// A wrapper's text with only the names of the prefix headers that it includes.
[[nodiscard]] std::string without_header_paths(std::string code);

}  // namespace kcache
