// The job's exception, PyTorch's warnings and the --log. They tell of what no compile shows: errors in export, and in
// compiled code while it ran.
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "diagnose/generated_place.hpp"
#include "diagnose/passes.hpp"
#include "formats/logged_stack.hpp"
#include "formats/post_grad.hpp"
#include "mapping/source_map.hpp"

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

// The number that an index had to stay below, as in `0 <= tmp10 < 512L`. Empty where it is a symbol, or not told.
std::string bound_of(const Finding& finding) {
  static const RE2 limit(R"(0 <= .* < (\d+)L?\b)");
  std::string bound;
  RE2::PartialMatch(join(finding.evidence, "\n"), limit, &bound);
  return bound;
}

std::vector<Frame> indexing_lines_of(const Snapshot& cache, const Run& run, std::string_view bound) {
  std::vector<Frame> lines;
  for (const EntryIndex index : touched_entries(cache, run)) {
    const Entry& entry = cache[index];
    if (entry.kind != Kind::graph || entry.files.empty()) continue;
    const auto graph = cache.read_graph(entry.files.front());
    if (!graph) continue;
    const std::string text = graph->post_grad_graph();
    for (const auto& [line, table] : PostGradGraph(text).lookups()) {
      if (bound.empty() || std::ranges::contains(sizes_in_graph(text, table), bound)) lines.push_back(line);
    }
  }
  return lines;
}

// A kernel fuses many lines, of which few take indices. And a GPU may not say which kernel it was.
void point_at_failed_index(Finding& finding, const Snapshot& cache, const Run& run) {
  std::vector<Frame> lines = indexing_lines_of(cache, run, bound_of(finding));
  const Entry* entry = cache.find(finding.entry);
  const Provenance kernel = entry ? where(cache, *entry, generated_line_of(finding)) : Provenance();
  const auto is_elsewhere = [&](const Frame& line) {
    const auto is_it = [&](const FusedLine& fused) { return fused.frame.same_place(line); };
    return !kernel.lines.empty() && std::ranges::none_of(kernel.lines, is_it);
  };
  std::erase_if(lines, is_elsewhere);
  const auto is_first = [&](const Frame& line) { return line.same_place(lines.front()); };
  if (lines.empty() || !std::ranges::all_of(lines, is_first)) return;
  if (finding.stack.empty() || !finding.stack.front().same_place(lines.front()))
    finding.stack.insert(finding.stack.begin(), lines.front());
  finding.place = place_in(finding.stack);
}

void point_at_model(Finding& finding, const Evidence& evidence) {
  place_generated_code({&finding, 1}, evidence.cache);
  if (!evidence.run) return;
  if (finding.cause == "shape-constraint") point_at_fixed_size(finding, *evidence.run);
  if (finding.cause == "kernel-assert") point_at_failed_index(finding, evidence.cache, *evidence.run);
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
    point_at_model(lead.finding, survey.evidence);
    leads.push_back(std::move(lead));
  }
  return leads;
}

}  // namespace kcache
