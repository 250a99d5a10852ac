// What cannot be read may hold the cause, so it is said before anything that might reassure.
#include "diagnose/passes.hpp"

namespace kcache {
namespace {

Finding finding_of_gap(const RunGap& gap) {
  using enum RunGap::Sort;
  const Arguments arguments{{"detail", gap.detail}};
  switch (gap.sort) {
    case unreadable_trace: return {.cause = "trace-unreadable", .arguments = arguments};
    case missing_trace: return {.cause = "recording-incomplete", .form = "trace", .arguments = arguments};
    case unread_records: return {.cause = "recording-incomplete", .form = "journal", .arguments = arguments};
    case lost_hook: return {.cause = "recording-incomplete", .form = "hook", .arguments = arguments};
    case other_cache: break;
  }
  return {.cause = "other-cache", .arguments = arguments, .severity = Severity::warning};
}

}  // namespace

Leads find_gaps(const Survey& survey) {
  const Run& run = *survey.evidence.run;
  Leads leads;
  for (const RunGap& gap : run.gaps) {
    Finding finding = finding_of_gap(gap);
    const bool is_of_one_file = finding.form.empty();
    leads.push_back({is_of_one_file ? gap.detail : finding.form, std::move(finding)});
  }

  // A job that died is another pass's.
  const Journal* journal = survey.journal();
  const bool ended_well = journal && journal->end && journal->end->exit_status == 0;
  for (const Trace& trace : run.traces) {
    const bool is_within_compile = !trace.compiles.empty() && !trace.compiles.back().has_ended;
    const bool is_explained = journal ? !ended_well : is_within_compile;
    if (!trace.is_cut || is_explained) continue;
    leads.push_back({"cut", {.cause = "trace-unreadable", .form = "cut", .arguments = {{"detail", trace.file}}}});
  }
  return leads;
}

}  // namespace kcache
