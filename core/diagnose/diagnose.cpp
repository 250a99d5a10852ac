#include "diagnose/diagnose.hpp"

#include "diagnose/complete.hpp"
#include "diagnose/merge.hpp"
#include "diagnose/passes.hpp"
#include "diagnose/patches.hpp"
#include "runs/run_diff.hpp"

namespace kcache {
namespace {

struct DiagnosisPass {
  Leads (*find)(const Survey&);
  Topic topic = Topic::other;
};

constexpr auto run_passes = std::to_array<DiagnosisPass>({
    {find_ending},
    {find_gaps},
    {find_failures},
    {find_logged_causes},
    {find_cache_faults},
    {find_rank_differences},
    {find_recompiles, Topic::recompile},
    {find_graph_breaks, Topic::graph_break},
    {find_lost_cuda_graphs},
    {find_misses, Topic::miss},
    {find_rebuilt_kernels},
    {find_repetition},
    {find_slow_phases},
});
constexpr auto cache_passes =
    std::to_array<DiagnosisPass>({{find_logged_causes}, {find_cache_faults}, {find_variants}});
constexpr auto time_passes = std::to_array<DiagnosisPass>({{find_gaps}, {find_slow_phases}});

// A job that used to work most likely fails for what has changed since.
void point_to_last_good_run(Leads& leads, const Survey& survey) {
  const Journal* journal = survey.journal();
  const bool has_failed = journal && journal->end && journal->end->exit_status != 0;
  if (!has_failed || leads.empty() || !leads.front().comes_first || survey.is_rehearsal()) return;
  Finding& finding = leads.front().finding;
  if (finding.cause == "job-killed") return;
  const auto good_run = last_good_run(survey.evidence.cache, *survey.evidence.run);
  if (!good_run) return;
  finding.arguments["good_run"] = *good_run;
  finding.arguments["this_run"] = survey.evidence.run->id;
  finding.remarks.emplace_back("worked-before");
}

std::vector<Finding> diagnose_with(const Evidence& evidence, std::span<const DiagnosisPass> passes) {
  const Survey survey(evidence);
  Leads leads;
  for (const DiagnosisPass pass : passes) {
    evidence.monitor.throw_if_stopped();
    for (Lead& lead : pass.find(survey)) {
      lead.finding.topic = pass.topic;
      leads.push_back(std::move(lead));
    }
  }
  leads = merge_leads(std::move(leads), survey);
  rank_leads(leads);
  point_to_last_good_run(leads, survey);
  work_out_fixes(leads, survey);

  std::vector<Finding> findings;
  for (Lead& lead : leads) findings.push_back(std::move(lead.finding));
  complete_findings(findings, evidence.cache_to_name());
  return findings;
}

}  // namespace

std::vector<Finding> diagnose(const Evidence& evidence) {
  if (evidence.run) return diagnose_with(evidence, run_passes);
  return diagnose_with(evidence, cache_passes);
}

std::vector<Finding> diagnose_time(const Evidence& evidence) {
  if (!evidence.run) return {};
  return diagnose_with(evidence, time_passes);
}

}  // namespace kcache
