// What a run paid beside compiling its graphs: starting up, and timing candidate kernels.
#include <algorithm>
#include <ranges>

#include "diagnose/passes.hpp"

namespace kcache {
namespace {

// A phase is worth a note from the first time and share on, and a warning from the second.
constexpr Seconds noted_time{1};
constexpr double noted_share = 0.1;
constexpr Seconds warned_time{5};
constexpr double warned_share = 0.2;

std::optional<Lead> lead_of_phase(const Survey& survey, Phase phase, std::string cause) {
  Lead lead{"phase", {.cause = std::move(cause)}};
  std::map<std::optional<int>, PhaseTimes> by_rank;
  for (const SurveyedCompile& compile : survey.compiles) {
    if (compile.forward) continue;
    by_rank[compile.rank] += compile.phases;
    if (compile.phases[phase] > Seconds(0)) lead.shares.push_back({&compile, compile.phases[phase]});
  }
  if (lead.shares.empty()) return std::nullopt;
  const auto time_in_phase = [&](const PhaseTimes& times) { return times[phase]; };
  const PhaseTimes slowest = std::ranges::max(by_rank | std::views::values, {}, time_in_phase);
  const double share = slowest[phase] / slowest.total();
  if (slowest[phase] < noted_time || share < noted_share) return std::nullopt;
  const bool is_large = slowest[phase] >= warned_time && share >= warned_share;
  lead.finding.severity = is_large ? Severity::warning : Severity::note;
  return lead;
}

// To skip probes that fail would make PyTorch write vector code that does not build or load.
std::string_view form_of_probes(const Journal* journal) {
  if (!journal) return "";
  size_t builds = 0;
  for (const auto* calls : {&journal->compiles, &journal->calls}) {
    for (const CompileRecord& call : *calls) {
      if (call.role != "isa") continue;
      if (!call.ok()) return "failing";
      ++builds;
    }
  }
  const auto skips = [](const ProcessRecord& process) {
    return process.variables.contains("TORCHINDUCTOR_VEC_ISA_OK");
  };
  if (std::ranges::any_of(journal->processes, skips)) return "unskippable";
  return builds > 0 ? "passing" : "";
}

}  // namespace

Leads find_slow_phases(const Survey& survey) {
  Leads leads;
  const bool starts_as_job_does = !survey.is_rehearsal();
  if (auto probes = lead_of_phase(survey, Phase::isa, "slow-isa-probes"); probes && starts_as_job_does) {
    probes->finding.form = form_of_probes(survey.journal());
    leads.push_back(*std::move(probes));
  }
  if (auto header = lead_of_phase(survey, Phase::header, "slow-header"); header && starts_as_job_does)
    leads.push_back(*std::move(header));
  if (auto tuning = lead_of_phase(survey, Phase::autotuning, "slow-autotuning")) {
    tuning->finding.place = place_of_call(tuning->shares.front().compile->traced);
    tuning->proposals = {{{.id = "no-autotuning"}, PlainEdit{"drop_autotuning"}}};
    leads.push_back(*std::move(tuning));
  }
  return leads;
}

}  // namespace kcache
