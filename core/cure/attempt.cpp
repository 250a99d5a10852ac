#include "cure/attempt.hpp"

#include <algorithm>

#include "cache/scan.hpp"
#include "cure/pace.hpp"
#include "cure/results.hpp"
#include "diagnose/diagnose.hpp"
#include "findings/wording.hpp"
#include "runs/compile_time.hpp"

namespace kcache {
namespace {

Measurement compiles_of(const Trace& trace, const Run& run) {
  const PhaseMap map(trace, run.journal);
  Measurement measurement{.compile_time = trace.first_call_tuning};
  for (const TracedCompile& compile : trace.compiles) {
    const PhaseTimes times = map.within(compile);
    if (compile.is_in_total) measurement.compile_time += times.total() - times.start_up();
    if (compile.pass == TracedCompile::Pass::forward && !compile.failure) ++measurement.compiles;
  }
  return measurement;
}

Losses losses_of(const Trace& trace) {
  Losses losses;
  for (const TracedCompile& compile : trace.compiles) {
    const bool is_refused = compile.failure && compile.failure->is_limit();
    if (!compile.failure) losses.operations += compile.graph.operations;
    losses.recompiles += is_recompile(compile) ? 1 : 0;
    losses.refusals += is_refused ? 1 : 0;
    losses.given_up += compile.failure && !is_refused ? 1 : 0;
    losses.breaks += compile.breaks.size();
  }
  return losses;
}

}  // namespace

bool Attempt::got_through() const {
  return rehearsal.ending != Rehearsal::Ending::failed && rehearsal.ending != Rehearsal::Ending::out_of_time;
}

const Finding* Attempt::warning_on(const std::string& subject) const {
  const auto found = std::ranges::find_if(findings, [&](const Finding& finding) {
    return finding.severity != Severity::note && subject_of(finding) == subject;
  });
  return found == findings.end() ? nullptr : &*found;
}

Attempt measure(Rehearsal rehearsal, Rewrites rewrites) {
  Attempt attempt{.rehearsal = std::move(rehearsal), .rewrites = std::move(rewrites)};
  const Run& run = attempt.rehearsal.run;
  for (const Trace& trace : run.traces) {
    const Measurement measurement = compiles_of(trace, run);
    if (measurement.compile_time <= attempt.measurement.compile_time) continue;
    attempt.measurement = measurement;
    attempt.losses = losses_of(trace);
  }
  attempt.calls = observed_calls(attempt.rehearsal);
  attempt.measurement.call_time = steady_call_time(attempt.calls);
  return attempt;
}

void diagnose_attempt(Attempt& attempt, KeyPartPool& pool, const fs::path& source_root, const std::string& python,
                      const Monitor& monitor) {
  const Rehearsal& rehearsal = attempt.rehearsal;
  const SnapshotPtr cache =
      scan({.root = rehearsal.cache, .source_root = source_root, .triton_folder = {}, .rewrites = attempt.rewrites});
  Evidence evidence{.cache = *cache,
                    .pool = pool,
                    .run = &rehearsal.run,
                    .python = rehearsal.python().empty() ? python : rehearsal.python(),
                    .monitor = {.stop = monitor.stop},
                    .has_cache = false,  // It is soon gone, so no remedy may name it.
                    .is_for_trials = attempt.got_through()};
  if (rehearsal.ending == Rehearsal::Ending::failed) evidence.logs = {rehearsal.log};
  attempt.findings = diagnose(evidence);
  attempt.rounding = rounding_of(*cache);
}

std::vector<Finding> why_it_failed(Attempt& attempt, Stage& stage, const fs::path& source_root,
                                   const std::string& python) {
  diagnose_attempt(attempt, stage.pool(), source_root, python, {});
  std::vector<Finding> errors = attempt.findings;
  std::erase_if(errors, [](const Finding& finding) { return finding.severity != Severity::error; });
  return errors;
}

}  // namespace kcache
