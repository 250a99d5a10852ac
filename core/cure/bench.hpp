// Runs a job for the search of `kcache fix`: each run stops where the first did, and is held against its results.
#pragma once

#include "cure/attempt.hpp"

namespace kcache {

struct CureRequest {
  Job job;
  std::optional<Seconds> budget;
  fs::path root;  // The user's cache, which gets the recording of the first run and nothing else.
  fs::path source_root;
  std::string python;
};

struct ResultCheck {
  enum class Outcome : uint8_t { same, same_but_for_random, differs, not_repeatable, out_of_time };
  Outcome outcome = Outcome::same;
  std::string difference;
};

class TrialBench {
 public:
  TrialBench(const CureRequest& request, const Monitor& monitor, Stage::Tick tick);

  // The job as it is. It must come first.
  const Attempt& run_baseline();

  // Each of these starts from an empty cache, but for `run_warm`.
  [[nodiscard]] Attempt run(const Fix& fix);
  [[nodiscard]] Attempt run_warm(const Attempt& cold);
  void repeat(Attempt& attempt);

  // Against the baseline, so that no errors add up from fix to fix. A difference costs up to three more runs.
  [[nodiscard]] ResultCheck check_results(const Attempt& attempt);

  [[nodiscard]] size_t runs() const { return runs_; }
  [[nodiscard]] std::optional<Seconds> budget_left() const;

 private:
  [[nodiscard]] Direction direction_for(const Rewrites& rewrites) const;
  [[nodiscard]] Attempt rehearse(const Direction& direction);
  [[nodiscard]] Attempt run_with_eager_random(const Rewrites& rewrites);

  const CureRequest& request_;
  const Monitor& monitor_;
  Stage stage_;
  Moment start_ = now();
  size_t runs_ = 0;
  Attempt baseline_;
  std::optional<Attempt> baseline_again_;
  std::optional<Attempt> baseline_with_eager_random_;
};

}  // namespace kcache
