// The checks that CI can make on a run.
#pragma once

#include "runs/run.hpp"

namespace kcache {

struct GateRules {
  bool expects_warm = false;  // Implied when nothing else is asked.
  std::optional<Seconds> max_compile_time;
  std::optional<size_t> max_recompiles;
};

struct GateCheck {
  std::string_view name;
  std::string detail;
  std::vector<Finding> findings;  // Empty for a pass.
};

// A warm run has at least one hit, and no miss, bypass or compile into the cache. Precompiling the header is none: it
// lies outside the cache, and a new CI machine makes it again.
[[nodiscard]] std::vector<GateCheck> check_run(const Run& run, GateRules rules, const fs::path& cache);

}  // namespace kcache
