// One run of a job as some patches leave it, measured and diagnosed.
#pragma once

#include "cure/observed.hpp"

namespace kcache {

// Counts of its process that compiled longest.
struct Losses {
  size_t operations = 0;  // In the graphs that were compiled.
  size_t recompiles = 0;
  size_t refusals = 0;  // At the limit of recompiles.
  size_t given_up = 0;  // Functions that run uncompiled after an error or a break.
  size_t breaks = 0;
};

struct Attempt {
  Rehearsal rehearsal;
  Rewrites rewrites;
  std::string patch;
  ObservedCalls calls;
  Measurement measurement;
  Losses losses;
  std::vector<Finding> findings;
  double rounding = 0;
  bool is_repeated = false;  // Its times are the shorter of two runs'.

  [[nodiscard]] bool got_through() const;
  [[nodiscard]] const Finding* warning_on(const std::string& subject) const;  // Null when there is none.
};

// Without its findings and its rounding, which need a scan.
[[nodiscard]] Attempt measure(Rehearsal rehearsal, Rewrites rewrites);

// `python` reads the source if the job's own is not known.
void diagnose_attempt(Attempt& attempt, KeyPartPool& pool, const fs::path& source_root, const std::string& python,
                      const Monitor& monitor);

// The errors among its findings.
[[nodiscard]] std::vector<Finding> why_it_failed(Attempt& attempt, Stage& stage, const fs::path& source_root,
                                                 const std::string& python);

}  // namespace kcache
