// The checks that CI can make on a run.
#pragma once

#include "diagnose/diagnose.hpp"

namespace kcache {

struct GateRules {
  bool expects_warm = false;  // Implied when nothing else is asked.
  std::optional<Seconds> max_compile_time;
  std::optional<size_t> max_recompiles;
  bool is_run_named = false;  // Otherwise it must also be the last job that compiled into the cache.
};

struct GateCheck {
  std::string_view name;
  std::string detail;
  std::vector<Finding> findings;  // Empty for a pass.
};

struct Verdict {
  std::vector<GateCheck> checks;
  std::vector<Finding> causes;  // The diagnosis's warnings, if a check failed.

  [[nodiscard]] bool has_passed() const;
};

// No run passes that died, still runs, had an error or was not seen whole. A warm one has at least one hit, and no
// miss, bypass or compile into the cache. Precompiling the header is none: it lies outside the cache, and a new CI
// machine makes it again.
[[nodiscard]] Verdict check_run(const Evidence& evidence, const GateRules& rules);

}  // namespace kcache
