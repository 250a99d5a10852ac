#include "cure/judge.hpp"

#include <algorithm>
#include <ranges>

#include "cure/pace.hpp"
#include "findings/wording.hpp"

namespace kcache {
namespace {

// Shares of the compile time before.
constexpr double sure_gain = 0.3;
constexpr double least_gain = 0.1;
constexpr double allowed_loss = 0.15;
constexpr Seconds compile_noise{0.5};

constexpr double max_slowdown = 1.3;
constexpr double max_slowdown_without_tuning = 1.05;  // Autotuning is there to buy such a gain.
constexpr double max_slowdown_of_short_job = 2;       // One that ran to its end, and sooner than before.

Judgement good(std::string verdict) { return {.verdict = std::move(verdict), .is_good = true}; }
Judgement not_yet(std::string verdict) { return {.verdict = std::move(verdict), .may_go_on = true}; }

size_t call_count(const Attempt& attempt) {
  size_t count = 0;
  for (const auto& calls : attempt.calls | std::views::values) count += calls.size();
  return count;
}

auto count_of(const Attempt& attempt, std::string_view cause) {
  return std::ranges::count(attempt.findings, cause, &Finding::cause);
}

std::string first_error(const Attempt& attempt) {
  return attempt.findings.empty() ? "" : message_of(attempt.findings.front());
}

Judgement judge_time(const Attempt& before, const Attempt& after) {
  const Seconds old_time = before.measurement.compile_time;
  const Seconds gain = old_time - after.measurement.compile_time;
  if (-gain > old_time * allowed_loss + compile_noise) return not_yet("compiles-longer");
  if (gain < std::max(old_time * least_gain, compile_noise)) return not_yet("within-noise");
  if (gain >= old_time * sure_gain || after.is_repeated) return good("compiles-sooner");
  return {.verdict = "within-noise", .is_close = true, .may_go_on = true};
}

Judgement judge_recompiles(const Attempt& before, const Attempt& after) {
  if (after.losses.refusals < before.losses.refusals)
    return keeps_compiling(after.calls) ? Judgement{"never-settles"} : good("limit-lifted");
  const bool has_fewer = after.losses.recompiles < before.losses.recompiles && after.losses.refusals == 0;
  return has_fewer || after.measurement.compiles < before.measurement.compiles ? good("compiles-less")
                                                                               : not_yet("no-cure");
}

Judgement judge_aim(const Finding& finding, const Attempt& before, const Attempt& after) {
  const std::string& cause = finding.cause;
  if (is_one_of(cause, {"repeated-blocks", "slow-autotuning"})) return judge_time(before, after);
  const bool is_gone = after.warning_on(subject_of(finding)) == nullptr;
  if (cause == "graph-break")
    return is_gone && after.losses.breaks < before.losses.breaks ? good("break-removed") : not_yet("no-cure");
  const bool has_fewer = is_gone && count_of(after, cause) < count_of(before, cause);
  if (cause == "cudagraph-skipped") return has_fewer ? good("cuda-graphs-mended") : not_yet("no-cure");
  if (cause == "cudagraph-rerecorded") return has_fewer ? good("cuda-graphs-dropped") : not_yet("no-cure");
  if (is_about_cache(finding)) return has_fewer ? good("cached") : not_yet("no-cure");
  return judge_recompiles(before, after);
}

bool runs_more_uncompiled(const Attempt& before, const Attempt& after) {
  const bool hits_limit = after.losses.refusals > 0 && before.losses.refusals == 0;
  return hits_limit || after.losses.given_up > before.losses.given_up ||
         count_of(after, "cudagraph-skipped") > count_of(before, "cudagraph-skipped");
}

// What was not compiled, or not recorded as a CUDA graph, cost no compile time before.
bool compiles_too_long(const Judgement& aim, const Attempt& before, const Attempt& after) {
  const bool compiles_more = after.losses.given_up < before.losses.given_up;
  if (compiles_more || is_one_of(aim.verdict, {"limit-lifted", "cuda-graphs-mended", "cached"})) return false;
  return after.measurement.compile_time > before.measurement.compile_time * (1 + allowed_loss) + compile_noise;
}

bool steps_too_slowly(const Finding& finding, const Attempt& before, const Attempt& after) {
  const double slowdown = slowdown_between(before.calls, after.calls).value_or(1);
  const bool ends_sooner =
      after.rehearsal.ending == Rehearsal::Ending::finished && time_in_calls(after.calls) < time_in_calls(before.calls);
  if (ends_sooner) return slowdown > max_slowdown_of_short_job;
  return slowdown > (finding.cause == "slow-autotuning" ? max_slowdown_without_tuning : max_slowdown);
}

}  // namespace

bool is_about_cache(const Finding& finding) { return is_one_of(finding.cause, {"cache-disabled", "cache-bypassed"}); }

std::optional<double> change_in_pace(const Attempt& before, const Attempt& after) {
  const auto has_fewer = [&](std::string_view cause) { return count_of(after, cause) < count_of(before, cause); };
  const bool may_be_faster =
      after.losses.refusals < before.losses.refusals || after.losses.given_up < before.losses.given_up ||
      after.losses.breaks < before.losses.breaks || has_fewer("cudagraph-skipped") || has_fewer("cudagraph-rerecorded");
  const std::optional<double> slowdown = slowdown_between(before.calls, after.calls);
  return slowdown > 1.0 || may_be_faster ? slowdown : std::nullopt;
}

std::optional<Judgement> judge_ending(const Attempt& baseline, const Attempt& after) {
  const Rehearsal& rehearsal = after.rehearsal;
  if (rehearsal.ending == Rehearsal::Ending::out_of_time) return Judgement{"out-of-time"};
  if (rehearsal.ending == Rehearsal::Ending::failed) return Judgement{"trial-failed", first_error(after)};
  if (!rehearsal.unused_rewrites.empty())
    return Judgement{"patch-unused", std::string(file_name(rehearsal.unused_rewrites.front()))};
  if (after.losses.operations == 0) return Judgement{"compiles-nothing"};
  if (rehearsal.ending != baseline.rehearsal.ending || call_count(after) != call_count(baseline))
    return Judgement{"calls-differ"};
  return std::nullopt;
}

Judgement judge_gain(const Finding& finding, const Attempt& before, const Attempt& after) {
  if (runs_more_uncompiled(before, after)) return not_yet("runs-uncompiled");
  Judgement aim = judge_aim(finding, before, after);
  if (!aim.is_good) return aim;
  if (compiles_too_long(aim, before, after)) {
    const bool is_close = after.measurement.compile_time < before.measurement.compile_time * (1 + 2 * sure_gain);
    return {.verdict = "compiles-longer", .is_close = is_close && !after.is_repeated, .may_go_on = true};
  }
  if (steps_too_slowly(finding, before, after)) return {.verdict = "steps-slower", .is_close = !after.is_repeated};
  return aim;
}

}  // namespace kcache
