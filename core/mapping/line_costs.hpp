// Time by line of the model.
#pragma once

#include "mapping/source_map.hpp"

namespace kcache {

struct LineCosts {
  std::map<std::pair<std::string, int>, Seconds> times;  // By file, as recorded, and line.
  Seconds total{};

  [[nodiscard]] double share_of(const Frame& line) const;
};

// A kernel's compile time is shared evenly among its lines, and so is what its graph took beside the kernels.
[[nodiscard]] LineCosts compile_costs(const Snapshot& cache, const ModelIndex& index);

}  // namespace kcache
