// The block sizes that each Triton kernel settled on when it first ran. Timing noise can make them differ between runs,
// and with them the order of a sum.
#pragma once

#include "cache/snapshot.hpp"

namespace kcache {

struct ConfigChange {
  const Entry* kernel;
  std::string here;  // "XBLOCK=256 num_warps=4"
  std::string there;
};

// For each kernel that has a .best_config in both.
[[nodiscard]] std::vector<ConfigChange> compare_best_configs(const Snapshot& here, const Snapshot& there);

}  // namespace kcache
