#include "diagnose/gate.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "diagnose/complete.hpp"
#include "findings/wording.hpp"
#include "runs/compile_name.hpp"
#include "runs/compile_time.hpp"
#include "sys/unicode.hpp"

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
  if (counts.autograd.misses > counts.graph.misses)
    check.detail += "; in AOTAutograd's cache, " + format_count(counts.autograd.misses, "miss", "misses");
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

bool is_counted_break(const Finding& finding) {
  return finding.topic == Topic::graph_break && finding.severity != Severity::note;
}

// Without line numbers, which any edit above them changes.
std::string baseline_subject(const Finding& finding) {
  static const RE2 line_number(R"(( \(after line|\.py:) ?\d+)");
  std::string subject(trim(printable_line(subject_of(finding))));
  RE2::GlobalReplace(&subject, line_number, R"(\1 N)");
  // The same break costs far more once it has moved into a loop.
  if (std::ranges::contains(finding.remarks, "function-skipped")) subject += " (its function runs uncompiled)";
  return subject;
}

Baseline baseline_of(std::span<const Finding> diagnosis) {
  Baseline baseline;
  for (const Finding& finding : diagnosis) {
    if (is_counted_break(finding)) ++baseline[baseline_subject(finding)];
    if (finding.topic == Topic::recompile) baseline[baseline_subject(finding)] += finding.count;
  }
  return baseline;
}

// Takes out of the diagnosis what the baseline accepts. Gives the number of recompiles that it does not.
size_t remove_accepted(std::vector<Finding>& diagnosis, Baseline left) {
  size_t new_recompiles = 0;
  std::erase_if(diagnosis, [&](const Finding& finding) {
    const bool is_recompile = finding.topic == Topic::recompile;
    if (!is_recompile && !is_counted_break(finding)) return false;
    const size_t count = is_recompile ? finding.count : 1;
    size_t& allowed = left[baseline_subject(finding)];
    const size_t accepted = std::min(count, allowed);
    allowed -= accepted;
    if (is_recompile) new_recompiles += count - accepted;
    return accepted == count;
  });
  return new_recompiles;
}

std::string count_against(size_t count, size_t limit, const GateRules& rules) {
  return fmt::format("{}{}, of at most {}", count, rules.baseline ? " new" : "", limit);
}

GateCheck check_recompiles(const Run& run, size_t recompiles, const GateRules& rules) {
  const size_t limit = rules.max_recompiles.value_or(0);
  GateCheck check{"recompiles", count_against(recompiles, limit, rules)};
  if (recompiles <= limit) return check;
  const Finding finding{.cause = "too-many-recompiles", .arguments = {{"limit", limit}}};
  if (!rules.baseline) {
    blame(check, run, finding, is_recompile);
    return check;
  }
  check.findings = {finding};
  check.findings.front().form = "new";
  check.findings.front().count = recompiles;
  return check;
}

GateCheck check_graph_breaks(std::span<const Finding> diagnosis, const GateRules& rules) {
  const size_t limit = rules.max_graph_breaks.value_or(0);
  const auto count = static_cast<size_t>(std::ranges::count_if(diagnosis, is_counted_break));
  GateCheck check{"graph-breaks", count_against(count, limit, rules)};
  if (count > limit)
    check.findings.push_back({.cause = "too-many-graph-breaks", .arguments = {{"limit", limit}}, .count = count});
  return check;
}

// An expected recompile counts against a limit too, so it is a cause there although it is only a note.
bool explains_failure(const Finding& finding, const Verdict& verdict) {
  const auto has_failed = [&](std::string_view name) {
    const auto check = std::ranges::find(verdict.checks, name, &GateCheck::name);
    return check != verdict.checks.end() && !check->findings.empty();
  };
  if (finding.severity == Severity::error) return false;  // The check "observed" has it.
  if (finding.topic == Topic::recompile && has_failed("recompiles")) return true;
  if (finding.topic == Topic::miss && has_failed("warm")) return true;
  if (is_counted_break(finding) && has_failed("graph-breaks")) return true;
  return finding.severity == Severity::warning &&
         (has_failed("observed") || has_failed("warm") || has_failed("compile-time"));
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
  verdict.baseline = baseline_of(diagnosis);
  const size_t recompiles = rules.baseline ? remove_accepted(diagnosis, *rules.baseline) : counts.recompiles;
  const bool has_budget = rules.max_compile_time || rules.max_recompiles || rules.max_graph_breaks || rules.baseline;
  const bool did_something = counts.compiles > 0 || counts.kernel_builds > 0U;
  const bool expects_warm = rules.expects_warm || !has_budget;
  if (did_something && expects_warm) verdict.checks.push_back(check_warmth(run, counts));
  if (rules.max_compile_time) verdict.checks.push_back(check_compile_time(run, *rules.max_compile_time));
  if (rules.max_recompiles || rules.baseline) verdict.checks.push_back(check_recompiles(run, recompiles, rules));
  if (rules.max_graph_breaks || rules.baseline) verdict.checks.push_back(check_graph_breaks(diagnosis, rules));

  for (GateCheck& check : verdict.checks) {
    for (Finding& finding : check.findings) finding.arguments.merge(naming_of(run));
    complete_findings(check.findings, evidence.cache_to_name());
  }
  if (verdict.has_passed()) return verdict;
  std::erase_if(diagnosis, [&](const Finding& finding) { return !explains_failure(finding, verdict); });
  verdict.causes = std::move(diagnosis);
  return verdict;
}

}  // namespace kcache
