// Compiles that raised an error. Its traceback is read as a log would be.
#include <algorithm>

#include "diagnose/explain.hpp"
#include "diagnose/generated_place.hpp"
#include "diagnose/passes.hpp"
#include "findings/catalogue.hpp"
#include "formats/logged_stack.hpp"
#include "runs/compile_name.hpp"

namespace kcache {
namespace {

bool is_vague(const Finding& finding) { return find_cause(finding.cause)->is_vague; }

// Before 2.6 a trace has no traceback, so the metrics are dressed as its last lines.
std::string text_of(const CompileFailure& failure) {
  if (!failure.traceback.empty()) return failure.traceback;
  const std::string_view type = failure.type.contains('\'') ? text_between(failure.type, "'", "'") : failure.type;
  return fmt::format("Traceback (most recent call last):\n{}{}: {}\n", type.contains('.') ? "" : "torch._dynamo.exc.",
                     type, failure.reason);
}

Finding cause_of(const CompileFailure& failure, const LoggedFinding* printed) {
  const std::vector<Finding> found = find_causes(text_of(failure));
  const auto error = std::ranges::find(found, Severity::error, &Finding::severity);
  // A compiler's own message is printed above the traceback, where only the job's output has it.
  const bool printed_says_more = printed && (error == found.end() || is_vague(*error)) && !is_vague(printed->finding);
  if (printed_says_more) return printed->finding;
  if (error != found.end()) return *error;
  const std::string headline(failure.headline());
  return {.cause = "compiler-exception", .arguments = {{"exception", headline}}, .evidence = {headline}};
}

// Dynamo names the line that it was tracing. A later stage fails for the graph as a whole.
Frame place_of_failure(const Finding& finding, const TracedCompile& compile, const CompileFailure& failure,
                       const LoggedFinding* printed) {
  const auto is_users = [](const Frame& frame) { return !frame.file.empty() && owner_of(frame.file) == Owner::user; };
  if (is_users(finding.place)) return finding.place;
  if (is_users(failure.place)) return failure.place;
  if (is_users(compile.function())) return compile.function();
  // A traceback has the line of the call, which PyTorch's own stack may lack.
  if (printed && is_users(printed->finding.place)) return printed->finding.place;
  const Frame site = call_site(compile.stack);
  return site.file.empty() ? finding.place : site;
}

Lead lead_of_failure(const SurveyedCompile& compile, const CompileFailure& failure, const Survey& survey) {
  const bool is_fatal = &compile == survey.fatal_compile;
  const LoggedFinding* printed = is_fatal ? survey.fatal_error : nullptr;
  Lead lead{.finding = cause_of(failure, printed), .comes_first = is_fatal};
  Finding& finding = lead.finding;
  place_generated_code({&finding, 1}, survey.evidence.cache);
  finding.place = place_of_failure(finding, compile.traced, failure, printed);
  for (const Frame& frame : model_frames(compile.traced.stack)) {
    const auto is_same = [&](const Frame& known) {
      return known.function == frame.function && known.file == frame.file;
    };
    if (std::ranges::none_of(finding.stack, is_same)) finding.stack.push_back(frame);
  }
  lead.shares = {{&compile, compile.cost()}};
  finding.arguments["function"] = compile.name;

  if (compile.traced.suppresses_errors) {
    // Dynamo goes on to each function that this one calls, and fails there too.
    lead.identity = "suppressed";
    finding.remarks.emplace_back("ran-eagerly");
  } else {
    lead.identity = fmt::format("{}:{}", finding.place.file, finding.place.line);
    finding.remarks.emplace_back(is_fatal ? "failed-for-good" : "failed");
  }
  return lead;
}

}  // namespace

Leads find_failures(const Survey& survey) {
  Leads leads;
  for (const SurveyedCompile& compile : survey.compiles) {
    const auto& failure = compile.traced.failure;
    if (failure && !failure->is_limit() && !compile.traced.is_skipped())
      leads.push_back(lead_of_failure(compile, *failure, survey));
  }
  for (const Trace& trace : survey.evidence.run->traces) {
    if (trace.worker_death.empty()) continue;
    const auto lines = split_lines(trim(trace.worker_death));
    Finding finding{.cause = "compile-worker-died"};
    if (!lines.empty()) finding.evidence = {std::string(lines.front()), std::string(lines.back())};
    leads.push_back({.identity = "workers", .finding = std::move(finding), .is_only_logged = true});
  }
  return leads;
}

}  // namespace kcache
