#include "cure/bench.hpp"

#include <algorithm>
#include <ranges>

#include "cure/pace.hpp"
#include "cure/results.hpp"

namespace kcache {
namespace {

// A fix that compiles what ran eagerly may take several times as long as the job did.
constexpr double patience_factor = 4;
constexpr Seconds patience_margin = std::chrono::minutes(5);

std::vector<size_t> sampled_numbers(const std::vector<ObservedCall>& calls) {
  std::vector<size_t> numbers;
  for (size_t i = 0; i < calls.size(); ++i) {
    if (calls[i].outputs) numbers.push_back(i + 1);
  }
  return numbers;
}

bool draws_random(const Attempt& attempt) {
  return std::ranges::any_of(attempt.calls | std::views::values | std::views::join, &ObservedCall::draws_random);
}

}  // namespace

TrialBench::TrialBench(const CureRequest& request, const Monitor& monitor, Stage::Tick tick)
    : request_(request), monitor_(monitor), stage_(request.job, monitor.stop, std::move(tick)) {}

std::optional<Seconds> TrialBench::budget_left() const {
  return request_.budget.transform(
      [&](Seconds budget) { return std::max(Seconds(budget - (now() - start_)), Seconds(0)); });
}

Direction TrialBench::direction_for(const Rewrites& rewrites) const {
  Direction direction{.observer = "measure",
                      .settings = {{"sampled", Json::object()}, {"eager_random", false}},
                      .rewrites = rewrites,
                      .time_limit = budget_left()};
  if (runs_ == 0) return direction;
  for (const auto& [process, calls] : baseline_.calls) {
    direction.limits[process] = calls.size();
    direction.settings["sampled"][process] = sampled_numbers(calls);
  }
  const Seconds patience = patience_factor * baseline_.rehearsal.wall_time + patience_margin;
  direction.time_limit = std::min(patience, budget_left().value_or(patience));
  return direction;
}

Attempt TrialBench::rehearse(const Direction& direction) {
  ++runs_;
  return measure(stage_.rehearse(direction), direction.rewrites);
}

const Attempt& TrialBench::run_baseline() {
  baseline_ = run(Fix());
  return baseline_;
}

Attempt TrialBench::run(const Fix& fix) {
  Attempt attempt = rehearse(direction_for(fix.rewrites));
  attempt.patch = fix.whole_patch;
  diagnose_attempt(attempt, stage_.pool(), request_.source_root, request_.python, monitor_);
  return attempt;
}

Attempt TrialBench::run_warm(const Attempt& cold) {
  Direction direction = direction_for(cold.rewrites);
  direction.cache = cold.rehearsal.cache;
  return rehearse(direction);
}

void TrialBench::repeat(Attempt& attempt) {
  if (attempt.is_repeated) return;
  const Attempt again = rehearse(direction_for(attempt.rewrites));
  if (!again.got_through()) return;
  keep_shorter_times(attempt.calls, again.calls);
  attempt.measurement.compile_time = std::min(attempt.measurement.compile_time, again.measurement.compile_time);
  attempt.measurement.call_time = steady_call_time(attempt.calls);
  attempt.is_repeated = true;
}

Attempt TrialBench::run_with_eager_random(const Rewrites& rewrites) {
  Direction direction = direction_for(rewrites);
  direction.settings["eager_random"] = true;
  return rehearse(direction);
}

ResultCheck TrialBench::check_results(const Attempt& attempt) {
  using enum ResultCheck::Outcome;
  const double rounding = baseline_.rounding;
  const std::optional<std::string> difference = first_difference(baseline_.calls, attempt.calls, rounding);
  if (!difference) return {same};

  if (!baseline_again_) baseline_again_ = run_warm(baseline_);
  if (const auto own = first_difference(baseline_.calls, baseline_again_->calls, rounding))
    return {not_repeatable, *own};
  if (!draws_random(baseline_)) return {differs, *difference};

  // Inductor draws one seed for each graph, so other graphs get other numbers.
  if (!baseline_with_eager_random_) baseline_with_eager_random_ = run_with_eager_random({});
  const Attempt& before = *baseline_with_eager_random_;
  const Attempt after = run_with_eager_random(attempt.rewrites);
  if (budget_left() == Seconds(0)) return {out_of_time};
  if (!before.got_through() || !after.got_through()) return {differs, *difference};
  const std::optional<std::string> lasting = first_difference(before.calls, after.calls, rounding);
  return lasting ? ResultCheck{differs, *lasting} : ResultCheck{same_but_for_random};
}

}  // namespace kcache
