// Evidence in, ranked findings out. `why`, `record`, `check`, the overview and the problems view all show these.
#pragma once

#include "runs/run.hpp"

namespace kcache {

struct Evidence {
  const Snapshot& cache;
  KeyPartPool& pool;
  const Run* run = nullptr;         // Read with `pool`. Without one, the cache is diagnosed.
  const Snapshot* other = nullptr;  // A cache to compare the keys with.
  std::vector<fs::path> logs;       // The job's output.
  std::string python;               // Any Python 3, to read the user's source. Without one, no fix has a patch.
  Monitor monitor;
  bool has_cache = true;       // Otherwise `cache` is an empty stand-in beside a trace.
  bool is_for_trials = false;  // Then there are also fixes that only a trial can show to be safe.

  // For the commands in a remedy.
  [[nodiscard]] fs::path cache_to_name() const { return has_cache ? cache.root.path() : fs::path(); }
};

// One finding for each cause: what ended the job, then other errors, then warnings by the time that a cure would
// save, then notes.
[[nodiscard]] std::vector<Finding> diagnose(const Evidence& evidence);

// Only those that say where the time went. They need no details of the run.
[[nodiscard]] std::vector<Finding> diagnose_time(const Evidence& evidence);

}  // namespace kcache
