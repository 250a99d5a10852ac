// What `kcache fix` found out by running a job with its fixes.
#pragma once

#include <optional>

#include "findings/frame.hpp"
#include "sys/text.hpp"
#include "sys/units.hpp"

namespace kcache {

// What one run cost, from an empty cache.
struct Measurement {
  Seconds compile_time{};  // Of the slowest rank, without PyTorch's start-up.
  size_t compiles = 0;
  std::optional<Seconds> call_time;  // Of a call that compiled nothing, with its backward pass.
};

struct Trial {
  std::string cause;
  std::string subject;  // Of the finding: see `subject_of`.
  Frame place;
  std::string fix;  // Its id.
  std::string code;

  Measurement before;
  std::optional<Measurement> after;  // Nothing when the job did not get through.
  std::optional<bool> has_same_results;
  std::optional<double> slowdown;    // Of steady calls, if it lies beyond the noise: 1.2 for a fifth more time.
  std::optional<Seconds> warm_time;  // Of compiling in a second run, where the fix is about the cache.
  bool draws_other_numbers = false;  // Its results are the same only when both draw the random numbers of eager mode.

  bool is_kept = false;
  std::string verdict;  // An id in the catalogue.
  std::string detail;   // For the verdict: the tensor that differs, or the job's error.
};

struct Cure {
  Measurement baseline;
  Measurement result;
  std::optional<double> slowdown;
  std::vector<Trial> trials;
  std::string patch;  // Of all that were kept.
};

}  // namespace kcache
