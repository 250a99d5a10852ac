// The checks that CI can make on a run.
#pragma once

#include "diagnose/diagnose.hpp"

namespace kcache {

// How often each graph break and each cause of recompiles occurs, by `subject_of`.
using Baseline = std::map<std::string, size_t>;
[[nodiscard]] std::string baseline_text(const Baseline& baseline);
[[nodiscard]] Result<Baseline> read_baseline(const fs::path& file);

struct GateRules {
  bool expects_warm = false;  // Implied when nothing else is asked.
  std::optional<Seconds> max_compile_time;
  std::optional<size_t> max_recompiles;
  std::optional<size_t> max_graph_breaks;  // Lines that break a graph, unless by design or on request.
  std::optional<Baseline> baseline;        // What it has does not count, and both limits are by default 0.
  bool is_run_named = false;               // Otherwise it must also be the last job that compiled into the cache.
};

struct GateCheck {
  std::string_view name;
  std::string detail;
  std::vector<Finding> findings;  // Empty for a pass.
};

struct Verdict {
  std::vector<GateCheck> checks;
  std::vector<Finding> causes;  // What the diagnosis says of the checks that failed.
  Baseline baseline;            // Of this run.

  [[nodiscard]] bool has_passed() const;
};

// No run passes that died, still runs, had an error or was not seen whole. A warm one has at least one hit, and no
// miss, bypass or compile into the cache. Precompiling the header is none: it lies outside the cache, and a new CI
// machine makes it again.
[[nodiscard]] Verdict check_run(const Evidence& evidence, const GateRules& rules);

}  // namespace kcache
