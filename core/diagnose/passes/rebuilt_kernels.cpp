// PyTorch reports a hit when it finds the graph, even if it then has to compile each kernel again.
#include <algorithm>

#include "diagnose/passes.hpp"

namespace kcache {

Leads find_rebuilt_kernels(const Survey& survey) {
  std::map<int, std::vector<const SurveyedCompile*>> hits_by_pid;
  for (const SurveyedCompile& compile : survey.compiles) {
    const CacheLookup* lookup = compile.traced.graph_lookup();
    if (lookup && lookup->outcome == CacheLookup::Outcome::hit) hits_by_pid[compile.trace.pid].push_back(&compile);
  }

  Lead lead{"rebuilt", {.cause = "kernels-rebuilt", .severity = Severity::warning}};
  size_t kernels = 0;
  std::set<const SurveyedCompile*> counted;
  for (const CompileRecord& call : survey.evidence.run->compiler_calls()) {
    if (call.role != "kernel") continue;
    const auto& hits = hits_by_pid[call.pid];
    const Interval interval = interval_of(call);
    const auto start_of = [](const SurveyedCompile* compile) { return compile->traced.start; };
    const auto next = std::ranges::upper_bound(hits, interval.start, {}, start_of);
    if (next == hits.begin() || !(*std::prev(next))->traced.contains(interval)) continue;

    const SurveyedCompile* compile = *std::prev(next);
    if (kernels++ == 0) lead.finding.entry = call.entry;
    if (counted.insert(compile).second) lead.shares.push_back({compile, compile->phases[Phase::kernels]});
  }
  if (kernels == 0) return {};
  lead.finding.arguments["kernels"] = kernels;
  return {std::move(lead)};
}

}  // namespace kcache
