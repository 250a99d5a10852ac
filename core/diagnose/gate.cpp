#include "diagnose/gate.hpp"

#include <algorithm>

#include "diagnose/complete.hpp"
#include "runs/compile_name.hpp"
#include "runs/compile_time.hpp"

namespace kcache {
namespace {

constexpr size_t max_gate_evidence = 10;

// Adds `finding` for all compiles that `fits` picks, if there is one.
void blame(GateCheck& check, const Run& run, Finding finding, const std::function<bool(const TracedCompile&)>& fits) {
  Seconds cost{};
  for (const auto [trace, compile] : run.compiles()) {
    if (!fits(*compile)) continue;
    cost += compile->length();
    if (++finding.count > max_gate_evidence) continue;
    finding.evidence.push_back(fmt::format("{} {}", compile->id, compile_name(*compile)));
  }
  finding.cost = cost;
  if (finding.count > 0) check.findings.push_back(std::move(finding));
}

// Graphs that were stored after the run's end, by a job that nobody recorded.
size_t count_later_graphs(const Snapshot& cache, const Run& run) {
  if (!run.journal || !run.journal->end) return 0;
  constexpr std::chrono::seconds clock_tolerance{1};
  const Moment end = moment_at(run.journal->started.time_since_epoch() + run.journal->end->wall_time);
  // A copy of the cache may have given every file a new time, the journal too.
  const Entry* recording = cache.find(run.id);
  const File* journal = recording ? recording->file_ending(".jsonl") : nullptr;
  const Moment limit = std::max(end, journal ? journal->status.modified : end) + clock_tolerance;

  const std::set<std::string> own_keys = compiled_keys(run);
  const auto is_later = [&](const File& file) { return file.status.modified > limit; };
  return std::ranges::count_if(cache.entries, [&](const Entry& entry) {
    return entry.kind == Kind::graph && !own_keys.contains(entry.key) && std::ranges::any_of(entry.files, is_later);
  });
}

GateCheck check_observed(const Evidence& evidence, const GateRules& rules, std::span<const Finding> diagnosis) {
  const Run& run = *evidence.run;
  const RunCounts counts = count_run(run);
  GateCheck check{"observed", format_count(counts.compiles, "compile")};
  for (const Finding& finding : diagnosis) {
    if (finding.severity == Severity::error || finding.cause == "job-running") check.findings.push_back(finding);
  }
  if (counts.compiles == 0 && counts.kernel_builds.value_or(0) == 0)
    check.findings.push_back({.cause = "nothing-observed"});
  const auto is_refused = [](const TracedCompile& compile) { return compile.failure && compile.failure->is_limit(); };
  blame(check, run, {.cause = "too-many-recompiles", .form = "refused"}, is_refused);
  if (const size_t later = rules.is_run_named ? 0 : count_later_graphs(evidence.cache, run); later > 0)
    check.findings.push_back({.cause = "run-outdated", .arguments = {{"graphs", later}}});
  return check;
}

void blame_compiler_calls(GateCheck& check, const Run& run) {
  Finding finding{.cause = "kernels-rebuilt", .form = "gate"};
  if (!check.findings.empty()) finding = {.cause = "cache-miss", .form = "compiler"};
  size_t calls = 0;
  Seconds cost{};
  for (const CompileRecord& call : run.compiler_calls()) {
    // A probe that this compiler cannot build is tried in every run.
    if (call.role == "header" || (call.role == "isa" && !call.ok())) continue;
    cost += call.wall_time;
    if (++calls <= max_gate_evidence) finding.evidence.push_back(fmt::format("{} {}", call.role, call.entry));
  }
  finding.cost = cost;
  finding.arguments["calls"] = calls;
  if (calls > 0) check.findings.push_back(std::move(finding));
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
  const auto did_not_ask = [](const TracedCompile& compile) {
    return compile.lookups.empty() && !compile.wrapper_keys.empty();
  };
  blame(check, run, {.cause = "cache-miss"}, has(CacheLookup::Outcome::miss));
  blame(check, run, {.cause = "cache-bypassed", .form = "gate"}, has(CacheLookup::Outcome::bypass));
  blame(check, run, {.cause = "cache-miss", .form = "unasked"}, did_not_ask);
  blame_compiler_calls(check, run);
  if (!run.journal) check.detail += "; a trace alone does not show a compiler that runs on a hit";
  if (check.findings.empty() && counts.graph.hits + counts.autograd.hits == 0)
    check.findings.push_back({.cause = "nothing-observed", .form = "no-hit"});
  return check;
}

GateCheck check_compile_time(const Run& run, Seconds budget) {
  const Seconds time = total_compile_time(run);
  GateCheck check{"compile-time", fmt::format("{}, of at most {}", format_duration(time), format_duration(budget))};
  if (time > budget)
    check.findings.push_back({.cause = "over-budget", .arguments = {{"budget", budget}}, .cost = time});
  return check;
}

GateCheck check_recompiles(const Run& run, size_t recompiles, size_t limit) {
  GateCheck check{"recompiles", fmt::format("{}, of at most {}", recompiles, limit)};
  if (recompiles > limit)
    blame(check, run, {.cause = "too-many-recompiles", .arguments = {{"limit", limit}}}, is_recompile);
  return check;
}

// What names this run in a command.
Arguments naming_of(const Run& run) {
  if (run.journal || run.traces.empty()) return {{"run", run.id}};
  const fs::path& log = run.traces.front().file;
  return {{"run_flag", "--trace"}, {"run", run.traces.size() == 1 ? log : log.parent_path()}};
}

}  // namespace

bool Verdict::has_passed() const {
  return std::ranges::all_of(checks, [](const GateCheck& check) { return check.findings.empty(); });
}

Verdict check_run(const Evidence& evidence, const GateRules& rules) {
  if (!evidence.run) return {{{"observed", "no run", {{.cause = "nothing-observed"}}}}};
  const Run& run = *evidence.run;
  const RunCounts counts = count_run(run);
  std::vector<Finding> diagnosis = diagnose(evidence);

  Verdict verdict{{check_observed(evidence, rules, diagnosis)}};
  const bool did_something = counts.compiles > 0 || counts.kernel_builds > 0U;
  const bool expects_warm = rules.expects_warm || (!rules.max_compile_time && !rules.max_recompiles);
  if (did_something && expects_warm) verdict.checks.push_back(check_warmth(run, counts));
  if (rules.max_compile_time) verdict.checks.push_back(check_compile_time(run, *rules.max_compile_time));
  if (rules.max_recompiles) verdict.checks.push_back(check_recompiles(run, counts.recompiles, *rules.max_recompiles));

  for (GateCheck& check : verdict.checks) {
    for (Finding& finding : check.findings) finding.arguments.merge(naming_of(run));
    complete_findings(check.findings, evidence.cache_to_name());
  }
  if (verdict.has_passed()) return verdict;
  std::erase_if(diagnosis, [](const Finding& finding) { return finding.severity != Severity::warning; });
  verdict.causes = std::move(diagnosis);
  return verdict;
}

}  // namespace kcache
