#pragma once

#include "build/pipeline.hpp"
#include "sys/parallel.hpp"

namespace kcache {

inline constexpr size_t max_variants = 4096;

struct TuneRequest {
  BuildRequest build;
  std::string symbol;
  Strings defines;  // "TILE=32,64"
  unsigned jobs = usable_cores();
  Seconds time_limit = default_time_limit;
};

struct TuneResult {
  std::string table_id;
  std::string operation;  // These two find its table among the others.
  std::string inputs;
  size_t measured = 0;
  size_t known = 0;
  std::vector<Finding> findings;  // One for each variant that failed in this call.
};

// Builds each combination of the defines side by side, then times one at a time, so that they do not disturb each
// other. The times go to kcache/tuning/<system hash>, in the format of Inductor's tables. What is there already, failed
// or not, is not measured again unless it had to be rebuilt.
[[nodiscard]] TuneResult tune(const fs::path& root, const TuneRequest& request, const Monitor& monitor = {});

}  // namespace kcache
