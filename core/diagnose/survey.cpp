#include "diagnose/survey.hpp"

#include <algorithm>
#include <ranges>

#include "diagnose/explain.hpp"
#include "diagnose/frame_history.hpp"
#include "formats/python_text.hpp"
#include "runs/compile_name.hpp"

namespace kcache {
namespace {

// Before PyTorch 2.9, and where a compile failed, only the source names the class.
std::string name_with_class(const TracedCompile& compile, const SourceFiles& sources) {
  const Frame frame = compile.function();
  const bool could_be_method = compile.names.class_name.empty() && !is_wrapper(compile);
  const auto source = could_be_method ? sources.find(frame.file) : nullptr;
  if (!source) return compile_name(compile);
  const std::string_view function = parse_function_name(frame.function).function;
  return compile_name(compile, enclosing_class(source->text, frame.line, function));
}

// Whether the stack shows the call go straight from torch.compile to this function.
bool is_called_from_outside(const TracedCompile& compile) {
  if (!compile.has_all_callers || parse_function_name(compile.function().function).resumed_after_line > 0) return false;
  const auto callers = compile.stack | std::views::drop(1);
  const auto is_model_code = [](const Frame& frame) { return owner_of(frame.file) != Owner::pytorch; };
  return std::none_of(std::ranges::find_if(callers, is_model_code), callers.end(), enters_compiled_code);
}

// `broken` is the last function that was called from the same line and whose graph broke.
void note_split(SurveyedCompile& compile, const SurveyedCompile*& broken) {
  const TracedCompile& traced = compile.traced;
  const bool is_it_again = broken && broken->traced.frame_id() == traced.frame_id() && broken->name == compile.name;
  if (broken && !is_it_again && !is_called_from_outside(traced))
    compile.split_from = broken;
  else if (!traced.breaks.empty() && !is_it_again)
    broken = &compile;
}

bool is_error(const LoggedFinding& logged) { return logged.finding.severity == Severity::error; }

}  // namespace

std::optional<std::string> SurveyedCompile::setting(std::string_view name) const {
  if (!traced.settings) return std::nullopt;
  const auto found = traced.settings->find(name);
  return found == traced.settings->end() ? std::nullopt : std::optional(found->second);
}

Survey::Survey(const Evidence& evidence) : evidence(evidence) {
  if (evidence.run) survey_compiles(*evidence.run);
  read_what_was_printed();
}

const Journal* Survey::journal() const {
  return evidence.run && evidence.run->journal ? &*evidence.run->journal : nullptr;
}

std::optional<int> Survey::rank_of(int pid) const {
  if (!evidence.run) return std::nullopt;
  for (const Trace& trace : evidence.run->traces) {
    if (trace.pid == pid && trace.rank) return trace.rank;
  }
  if (!journal()) return std::nullopt;
  const auto process = std::ranges::find(journal()->processes, pid, &ProcessRecord::pid);
  return process == journal()->processes.end() ? std::nullopt : process->rank;
}

void Survey::survey_compiles(const Run& run) {
  struct Process {
    PhaseMap phases;
    std::optional<int> rank;
    std::map<std::string_view, SurveyedCompile*> forwards;
    std::map<std::string_view, FrameHistory> frames;
    std::map<std::pair<std::string, int>, const SurveyedCompile*> broken_at_entrance;
  };
  std::map<const Trace*, Process> processes;
  for (const Trace& trace : run.traces) {
    const std::optional<int> rank = trace.rank ? trace.rank : rank_of(trace.pid);
    processes.try_emplace(&trace, PhaseMap(trace, run.journal), rank);
    if (rank) ranks.insert(*rank);
  }

  for (const auto [trace, traced] : run.compiles()) {
    Process& process = processes.at(trace);
    SurveyedCompile& compile = compiles.emplace_back(*trace, *traced, name_with_class(*traced, *evidence.cache.sources),
                                                     process.rank, process.phases.within(*traced));
    compile.is_last = traced == &trace->compiles.back();
    if (traced->pass == TracedCompile::Pass::forward) {
      process.forwards[traced->id] = &compile;
      process.frames[traced->frame_id()].add(compile);
      const Frame entrance = entrance_of(*traced);
      note_split(compile, process.broken_at_entrance[{entrance.file, entrance.line}]);
    } else if (const auto forward = process.forwards.find(traced->id); forward != process.forwards.end()) {
      compile.forward = forward->second;
      forward->second->has_backward = true;
      forward->second->phases += compile.phases;
    }
  }
}

void Survey::read_what_was_printed() {
  const auto take = [&](const PrintedRecord& record) {
    for (Finding& finding : find_causes(record.text)) logged.push_back({std::move(finding), rank_of(record.pid)});
  };
  if (journal()) std::ranges::for_each(journal()->exceptions, take);
  const size_t exception_count = logged.size();
  if (!evidence.logs.empty()) {
    for (Finding& finding : must(find_causes_in_files(evidence.logs))) logged.push_back({std::move(finding)});
  }
  if (journal()) std::ranges::for_each(journal()->warnings, take);
  find_what_was_fatal(exception_count);
}

void Survey::find_what_was_fatal(size_t exception_count) {
  const bool ended_well = journal() && journal()->end && journal()->end->exit_status == 0;
  if (ended_well || (evidence.run && evidence.run->is_running)) return;

  // Where the exception is known, nothing else that was printed ended the job.
  const bool knows_exception = journal() && !journal()->exceptions.empty();
  const auto candidates = std::span(logged).first(knows_exception ? exception_count : logged.size());
  const auto error = std::ranges::find_if(candidates, is_error);
  if (error != candidates.end()) fatal_error = &*error;
  if (knows_exception && !fatal_error) return;

  for (const SurveyedCompile& compile : compiles) {
    const auto& failure = compile.traced.failure;
    if (!compile.is_last || !failure || compile.traced.suppresses_errors) continue;
    const bool job_could_go_on = (failure->is_limit() && !fatal_error) || compile.traced.is_skipped();
    if (job_could_go_on) continue;
    fatal_compile = &compile;
    return;
  }
}

Frame entrance_of(const TracedCompile& compile) {
  for (const Frame& frame : std::ranges::find_last_if(compile.stack, enters_compiled_code)) {
    if (owner_of(frame.file) == Owner::user) return frame;
  }
  return place_of_call(compile);
}

Frame place_of_call(const TracedCompile& compile) {
  const Frame site = call_site(compile.stack);
  return site.file.empty() ? compile.function() : site;
}

}  // namespace kcache
