#include "diagnose/gate.hpp"

#include "diagnose/complete.hpp"
#include "runs/compile_time.hpp"

namespace kcache {
namespace {

constexpr size_t max_evidence = 10;

// One finding for all compiles that `fits` picks, or none.
void blame(GateCheck& check, const Run& run, const std::string& cause, std::string_view what,
           const std::function<bool(const TracedCompile&)>& fits) {
  Finding finding{.cause = cause, .form = cause == "compile-error" ? "error" : "", .cost = Seconds(0)};
  size_t count = 0;
  for (const auto [trace, compile] : run.compiles()) {
    if (!fits(*compile)) continue;
    *finding.cost += compile->length();
    if (++count > max_evidence) continue;
    finding.evidence.push_back(
        fmt::format("{} {} ({})", compile->id, compile_name(*compile), compile->function().short_place()));
  }
  finding.arguments["error"] = fmt::format("{} {}.", format_count(count, "compile"), what);
  if (count > 0) check.findings.push_back(std::move(finding));
}

GateCheck check_warmth(const Run& run, const RunCounts& counts) {
  GateCheck check{"warm", fmt::format("{}, {}, {}", format_count(counts.graph.hits, "hit"),
                                      format_count(counts.graph.misses, "miss", "misses"),
                                      format_count(counts.graph.bypasses, "bypass", "bypasses"))};
  const auto has = [](CacheLookup::Outcome outcome) {
    return [outcome](const TracedCompile& compile) {
      return std::ranges::contains(compile.lookups, outcome, &CacheLookup::outcome);
    };
  };
  blame(check, run, "cache-miss", "missed the cache", has(CacheLookup::Outcome::miss));
  blame(check, run, "cache-bypassed", "bypassed the cache", has(CacheLookup::Outcome::bypass));
  blame(check, run, "cache-miss", "ran Inductor without asking the cache",
        [](const TracedCompile& compile) { return compile.lookups.empty() && !compile.wrapper_keys.empty(); });

  Finding builds{.cause = check.findings.empty() ? "kernels-rebuilt" : "cache-miss", .cost = Seconds(0)};
  size_t count = 0;
  for (const CompileRecord& call : run.compiler_calls()) {
    // A probe that this compiler cannot build is tried in every run.
    if (call.role == "header" || (call.role == "isa" && !call.ok())) continue;
    *builds.cost += call.wall_time;
    if (++count <= max_evidence) builds.evidence.push_back(fmt::format("{} {}", call.role, call.entry));
  }
  builds.arguments["error"] = fmt::format("A compiler was called {}.", format_count(count, "time"));
  if (count > 0) check.findings.push_back(std::move(builds));
  if (!run.journal) check.detail += "; a trace alone does not show a compiler that runs on a hit";
  if (check.findings.empty() && counts.graph.hits + counts.autograd.hits == 0)
    check.findings.push_back({.cause = "nothing-observed"});
  return check;
}

}  // namespace

std::vector<GateCheck> check_run(const Run& run, GateRules rules, const fs::path& cache) {
  const RunCounts counts = count_run(run);
  std::vector<GateCheck> checks{{"observed", format_count(counts.compiles, "compile")}};
  for (const RunGap& gap : run.gaps)
    checks.back().findings.push_back({.cause = "trace-unreadable", .arguments = {{"error", gap.detail}}});
  const bool is_empty = counts.compiles == 0 && counts.kernel_builds.value_or(0) == 0;
  if (is_empty) checks.back().findings.push_back({.cause = "nothing-observed"});
  blame(checks.back(), run, "compile-error", "failed", &TracedCompile::has_failed);

  if (!is_empty && (rules.expects_warm || (!rules.max_compile_time && !rules.max_recompiles)))
    checks.push_back(check_warmth(run, counts));
  if (rules.max_compile_time) {
    const Seconds time = total_compile_time(run);
    GateCheck& check = checks.emplace_back("compile-time", fmt::format("{}, of at most {}", format_duration(time),
                                                                       format_duration(*rules.max_compile_time)));
    if (time > *rules.max_compile_time)
      check.findings.push_back({.cause = "over-budget",
                                .arguments = {{"error", fmt::format("Compiling took {}.", check.detail)}},
                                .cost = time});
  }
  if (rules.max_recompiles) {
    GateCheck& check =
        checks.emplace_back("recompiles", fmt::format("{}, of at most {}", counts.recompiles, *rules.max_recompiles));
    if (counts.recompiles > *rules.max_recompiles)
      blame(check, run, "too-many-recompiles",
            fmt::format("repeated an earlier one; the limit is {}", *rules.max_recompiles), is_recompile);
  }
  Values naming{{"run", run.id}};
  if (!run.journal && !run.traces.empty()) {
    const fs::path& log = run.traces.front().file;
    naming = {{"run_flag", "--trace"}, {"run", run.traces.size() == 1 ? log : log.parent_path()}};
  }
  for (GateCheck& check : checks) {
    for (Finding& finding : check.findings) finding.arguments.insert(naming.begin(), naming.end());
    complete_findings(check.findings, cache);
  }
  return checks;
}

}  // namespace kcache
