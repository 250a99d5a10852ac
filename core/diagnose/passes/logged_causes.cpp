// The job's exception, PyTorch's warnings and the --log. They tell of what no compile shows: errors in export, and in
// compiled code while it ran.
#include <algorithm>
#include <ranges>

#include "diagnose/passes.hpp"
#include "formats/logged_stack.hpp"

namespace kcache {
namespace {

bool is_told_by_trace(const Finding& finding, const Survey& survey) {
  if (!survey.evidence.run) return false;
  if (is_one_of(finding.cause, {"cudagraph-skipped", "cudagraph-rerecorded"})) return true;
  const bool is_warning = finding.severity != Severity::error;
  const bool is_of_compile = is_one_of(finding.cause, {"graph-break", "recompile-limit", "ran-eagerly"});
  return is_warning && is_of_compile && !survey.compiles.empty();
}

// The error is raised when all is traced, far from the line that fixed the size.
const Specialisation* first_specialisation(const Run& run) {
  const Specialisation* found = nullptr;
  for (const Trace& trace : run.traces) {
    for (const Specialisation& specialisation : trace.specialisations) {
      if (!found || found->sources.empty()) found = &specialisation;
    }
  }
  return found;
}

void point_at_fixed_size(Finding& finding, const Run& run) {
  const Specialisation* specialisation = first_specialisation(run);
  const Frame place = specialisation ? place_in(specialisation->stack) : Frame();
  if (place.file.empty()) return;
  finding.place = place;
  finding.stack = model_frames(specialisation->stack);
}

}  // namespace

Leads find_logged_causes(const Survey& survey) {
  Leads leads;
  for (const LoggedFinding& logged : survey.logged) {
    const bool is_fatal = &logged == survey.fatal_error;
    const bool is_like_fatal = survey.fatal_error && logged.finding.cause == survey.fatal_error->finding.cause;
    if ((is_like_fatal && survey.fatal_compile) || is_told_by_trace(logged.finding, survey)) continue;

    Lead lead{.finding = logged.finding, .comes_first = is_fatal, .is_only_logged = true};
    if (logged.rank) lead.finding.ranks = {*logged.rank};
    if (lead.finding.cause == "shape-constraint" && survey.evidence.run)
      point_at_fixed_size(lead.finding, *survey.evidence.run);
    leads.push_back(std::move(lead));
  }
  return leads;
}

}  // namespace kcache
