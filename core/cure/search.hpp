// `kcache fix`: run the job, diagnose it, try the cures of each finding, keep the best, and diagnose again.
#pragma once

#include "cure/bench.hpp"

namespace kcache {

// Where a search stands.
struct CureProgress {
  std::vector<Trial> ended;
  std::optional<Trial> running;  // Nothing during the first run.
  Seconds elapsed{};
  std::optional<Seconds> left;  // An estimate, from the first run and the causes that are known.
};

struct CureOutcome {
  enum class Ending : uint8_t { complete, out_of_budget, interrupted, job_failed, nothing_observed };

  Ending ending = Ending::complete;
  Cure cure;
  std::vector<Finding> findings;  // Those that the patch leaves, or else why the job failed.
  size_t calls = 0;               // That each run made, in its busiest process.
  bool was_stopped = false;       // The job had more to do.
  std::string run;                // The recording that holds the trials.
  std::string why_not_kept;
};
inline constexpr auto cure_ending_names =
    std::to_array<std::string_view>({"complete", "out-of-budget", "interrupted", "job-failed", "nothing-observed"});

// `on_progress` is called several times a second, from any thread. Once the first run has ended, cancelling gives the
// best so far. Throws when the job cannot be started, or its first run does not fit in the budget.
[[nodiscard]] CureOutcome cure_job(const CureRequest& request, const Monitor& monitor,
                                   const std::function<void(const CureProgress&)>& on_progress);

}  // namespace kcache
