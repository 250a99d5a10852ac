// How the job ended, unless it ended well or of an error that compiling explains.
#include <re2/re2.h>

#include <algorithm>
#include <csignal>
#include <ranges>

#include "diagnose/passes.hpp"
#include "formats/traceback.hpp"
#include "runs/compile_name.hpp"
#include "sys/foreground.hpp"

namespace kcache {
namespace {

struct Death {
  int signal = 0;
  std::optional<int> pid;  // Of the process, if it was a launcher's child.
};

// A shell passes a signal on as a status, and torchrun as an exception, whose root cause comes last.
Death death_of(const Journal& journal, const Journal::End& end) {
  constexpr int shell_offset = 128;
  if (end.signal > 0) return {end.signal};
  if (end.exit_status > shell_offset && end.exit_status < shell_offset + NSIG) return {end.exit_status - shell_offset};
  static const RE2 root_cause(R"(exitcode *: -(\d+) \(pid: (\d+)\))");
  for (const PrintedRecord& exception : journal.exceptions) {
    int signal = 0;
    int pid = 0;
    if (RE2::PartialMatch(text_after(exception.text, "Root Cause"), root_cause, &signal, &pid)) return {signal, pid};
  }
  return {};
}

bool is_crash(int signal) {
  return std::ranges::contains(std::array{SIGSEGV, SIGABRT, SIGBUS, SIGILL, SIGFPE}, signal);
}

// The span that began last and never ended, and the phase that it was in.
void tell_where_it_was(Finding& finding, const SurveyedCompile& compile) {
  std::optional<Phase> phase;
  std::string step;
  for (const TraceSpan& span : compile.trace.spans) {
    if (span.has_ended || span.is_on_worker) continue;
    phase = std::max(phase, phase_of_span(span.name));
    step = span.name;
  }
  finding.arguments["phase"] = name_of(phase.value_or(Phase::dynamo));
  finding.arguments["step"] = step;
  finding.remarks.emplace_back("was-compiling");
}

// Ctrl-C unwinds the compile, which thus ends in the trace like any other.
bool was_interrupted_in_compile(const Survey& survey) {
  const auto is_within = [](const PrintedRecord& exception) {
    return exception.text.contains("KeyboardInterrupt") && exception.text.contains("/_dynamo/convert_frame.py");
  };
  return survey.journal() && std::ranges::any_of(survey.journal()->exceptions, is_within);
}

Lead with_last_compile(Finding finding, const Survey& survey, std::optional<int> pid = {}) {
  Lead lead{.identity = "ending", .finding = std::move(finding), .comes_first = true};
  const SurveyedCompile* last = nullptr;
  for (const SurveyedCompile& compile : survey.compiles) {
    if (pid && compile.trace.pid != *pid) continue;
    if (!last || last->traced.has_ended) last = &compile;
  }
  if (const auto rank = pid ? survey.rank_of(*pid) : std::nullopt) lead.finding.ranks = {*rank};
  if (!last) return lead;

  lead.finding.arguments["function"] = (last->forward ? last->forward : last)->name;
  if (!last->traced.has_ended) {
    tell_where_it_was(lead.finding, *last);
  } else if (was_interrupted_in_compile(survey)) {
    lead.finding.remarks.emplace_back("was-interrupted");
  } else {
    // Its line is not where the job was.
    lead.finding.remarks.emplace_back("was-not-compiling");
    return lead;
  }
  lead.shares = {{last, last->cost()}};
  lead.finding.place = place_of_call(last->traced);
  return lead;
}

Leads of_signal(const Death& death, const Survey& survey) {
  // What was printed before a crash says more than the signal.
  if (is_crash(death.signal) && survey.fatal_error) return {};
  Finding finding{.cause = is_crash(death.signal) ? "job-crashed" : "job-killed",
                  .arguments = {{"signal", signal_name(death.signal)}}};
  if (death.signal == SIGKILL) finding.form = "memory";
  return {with_last_compile(std::move(finding), survey, death.pid)};
}

Leads of_exit_status(const Journal& journal, int status, const Survey& survey) {
  if (survey.fatal_compile || survey.fatal_error) return {};
  Finding finding{.cause = "job-failed", .arguments = {{"status", status}}};
  for (const PrintedRecord& printed : journal.exceptions) {
    const std::optional<Exception> exception = root_exception(printed.text);
    if (!exception) continue;
    finding.form = "exception";
    finding.arguments["exception"] = headline_of(*exception);
    finding.stack = model_frames(exception->stack);
    finding.place = place_in(exception->stack);
    if (const auto rank = survey.rank_of(printed.pid)) finding.ranks = {*rank};
    return {{.identity = "ending", .finding = std::move(finding), .comes_first = true}};
  }
  return {with_last_compile(std::move(finding), survey)};
}

}  // namespace

Leads find_ending(const Survey& survey) {
  const Journal* journal = survey.journal();
  if (!journal) {
    const auto has_ended = [](const SurveyedCompile& compile) { return compile.traced.has_ended; };
    if (std::ranges::all_of(survey.compiles, has_ended)) return {};
    return {with_last_compile({.cause = "job-killed", .form = "trace-ends"}, survey)};
  }
  if (survey.evidence.run->is_running)
    return {
        {.identity = "ending", .finding = {.cause = "job-running", .severity = Severity::note}, .comes_first = true}};
  if (!journal->end) return {with_last_compile({.cause = "job-killed", .form = "no-end"}, survey)};
  if (journal->end->exit_status == 0) return {};

  const Death death = death_of(*journal, *journal->end);
  if (death.signal > 0) return of_signal(death, survey);
  return of_exit_status(*journal, journal->end->exit_status, survey);
}

}  // namespace kcache
