#include "report/compile_pages.hpp"

#include "diagnose/text_difference.hpp"
#include "findings/wording.hpp"
#include "formats/logged_stack.hpp"
#include "report/cells.hpp"
#include "report/history_pages.hpp"
#include "runs/compile_name.hpp"
#include "sys/unicode.hpp"

namespace kcache::app {
namespace {

using enum Column::Fit;

constexpr size_t max_reason_width = 160;

Span compile_id_cell(const ListedCompile& compile) {
  return {compile.id, Tone::accent, {Link::To::inside_compile, compile.id}};
}

std::string guard_in_brief(const FailedGuard& guard) {
  using enum FailedGuard::Sort;
  const std::string source = source_in_user_code(guard.source);
  if (guard.sort == global_state) return guard.source + " changed";
  if (source.empty()) return readable_guard(guard.text);
  if (!guard.after.empty() && (guard.sort == size || guard.sort == small_size))
    return fmt::format("{}.size({}) {} → {}", source, guard.dimension, guard.before, guard.after);
  if (!guard.after.empty() && guard.sort == dtype) return fmt::format("{}: {} → {}", source, guard.before, guard.after);
  if (const auto number = guard.sort == floating ? parse_number<double>(guard.before) : std::nullopt)
    return fmt::format("{} is no longer {:.4g}", source, *number);
  if (guard.sort == integer || guard.sort == constant) return fmt::format("{} is no longer {}", source, guard.before);
  if (guard.sort == length) return fmt::format("len({}) changed", source);
  if (guard.sort == training) return source + ".training changed";
  if (guard.sort == identity) return source + " is another object";
  if (guard.sort == type) return source + " has another type";
  return guard.text.contains("mismatch") ? readable_guard(guard.text) : "failed: " + readable_guard(guard.text);
}

// "model.py:8, 12  norm.py:3"
Span lines_cell(std::span<const FusedLine> lines) {
  if (lines.empty()) return {};
  std::vector<Frame> frames(std::from_range, lines | std::views::transform(&FusedLine::frame));
  std::ranges::stable_sort(frames, {}, [](const Frame& frame) { return owner_of(frame.file); });
  std::string text = frames.front().short_place();
  for (const auto [previous, frame] : frames | std::views::pairwise)
    text += frame.file == previous.file ? fmt::format(", {}", frame.line) : "  " + frame.short_place();
  return {shorten(printable_line(text), 60), Tone::accent, place_cell(frames.front()).link};
}

void add_steps(Page& page, std::span<const CodeStep> steps, CodeStep::Sort sort, std::string title, size_t limit) {
  Table table{.columns = {{std::move(title), elastic}, {}, {"Calls", right}, {"From", elastic}}};
  size_t count = 0;
  for (const CodeStep& step : steps) {
    if (step.sort != sort || ++count > limit) continue;
    table.rows.push_back({{shorten(printable_line(readable_kernel_name(step.name)), 60), Tone::plain,
                           step.entry ? name_cell(*step.entry).link : Link()},
                          {step.is_backward ? "backward" : "", Tone::dim},
                          {std::to_string(step.calls), Tone::dim},
                          lines_cell(step.lines)});
  }
  page.gap();
  page.table(std::move(table));
  page.note_rest(count, limit, ", in the code");
}

size_t count_steps(const CompileDetail& detail, CodeStep::Sort sort) {
  size_t count = 0;
  for (const CodeStep& step : detail.steps) {
    if (step.sort == sort) count += sort == CodeStep::Sort::kernel ? 1 : step.calls;
  }
  return count;
}

Line compared_compile_row(std::string_view label, const CompileDetail& detail) {
  const ListedCompile& compile = *detail.compile;
  return {{label, Tone::dim},
          {compile.id, Tone::accent},
          compile.name,
          outcome_cell(compile.outcome),
          format_duration(compile.phases.total()),
          std::to_string(count_steps(detail, CodeStep::Sort::kernel)),
          std::to_string(detail.guards.size())};
}

}  // namespace

Span compile_reason(const ListedCompile& compile) {
  const TracedCompile& traced = *compile.traced;
  const auto brief = [](std::string_view text) { return shorten(printable_line(text), max_reason_width); };
  const TracedCompile& last = compile.backward && !traced.failure ? *compile.backward : traced;
  if (compile.outcome == "refused") return {"past the limit of recompiles", Tone::bad};
  if (compile.outcome == "failed" && last.failure) return {brief(last.failure->headline()), Tone::bad};
  if (compile.outcome == "skipped") return {brief(traced.breaks.front().reason), Tone::warn};
  if (compile.follows_break && compile.guard.text.empty()) return {"follows a graph break", Tone::dim};
  if (!compile.guard.text.empty()) return brief(guard_in_brief(compile.guard));
  return {traced.breaks.empty() ? "first call" : "first call, up to a graph break", Tone::dim};
}

Table compiles_table(std::span<const ListedCompile> compiles) {
  Table table{.columns = {{"Compile"}, {"Function", elastic}, {"Outcome"}, {"Time", right}, {"Why", elastic}}};
  for (const ListedCompile& compile : compiles) {
    table.rows.push_back({compile_id_cell(compile), compile.name, outcome_cell(compile.outcome),
                          format_duration(compile.phases.total()), compile_reason(compile)});
  }
  return table;
}

Page compiles_page(const CompileList& compiles) {
  Page page;
  page.table(compiles_table(compiles));
  if (compiles.empty()) page.paragraph({"PyTorch traced no compile."});
  return page;
}

Page compile_summary(const CompileList& all, const ListedCompile& compile) {
  const TracedCompile& traced = *compile.traced;
  Page page;
  Line title{{compile.name, Tone::strong},
             {compile.id, Tone::dim},
             outcome_cell(compile.outcome),
             format_duration(compile.phases.total())};
  if (compile.backward) title.emplace_back("with its backward pass", Tone::dim);
  page.paragraph(std::move(title));

  const CacheLookup* lookup = traced.graph_lookup();
  Table facts = fields({{"Defined at", place_cell(traced.function())},
                        {"Called at", place_cell(call_site(traced.stack))},
                        {"Recompile of", compile.earlier ? compile_id_cell(all[*compile.earlier]) : Span()},
                        {"Failed guard", {readable_guard(compile.guard.text), Tone::warn}},
                        {"Bypassed", lookup && lookup->outcome == CacheLookup::Outcome::bypass ? lookup->reason : ""},
                        {"Failure", {traced.failure ? traced.failure->headline().substr(0, 400) : "", Tone::bad}}});
  for (const GraphBreak& graph_break : traced.breaks | std::views::take(4)) {
    const Span place = place_cell(place_in(graph_break.stack));
    facts.rows.push_back({{"Graph break", Tone::dim}, {place.text + " " + graph_break.reason, Tone::warn, place.link}});
  }
  page.table(std::move(facts));

  page.gap();
  for (const Finding* finding : compile.findings)
    page.paragraph({{finding->cause, tone_of(finding->severity)}, message_of(*finding)});
  return page;
}

Page compile_contents(const CompileDetail& detail, size_t limit) {
  Page page;
  if (detail.main_stages == 0) page.note("The trace has no graph of this compile.");
  if (!detail.steps.empty() || !detail.guards.empty()) {
    page.paragraph({fmt::format("{}, {}, {}, {}", format_count(count_steps(detail, CodeStep::Sort::kernel), "kernel"),
                                format_count(count_steps(detail, CodeStep::Sort::library_call), "library call"),
                                format_count(count_steps(detail, CodeStep::Sort::fallback), "fallback"),
                                format_count(detail.guards.size(), "guard"))});
  }
  for (const MarkedGuard& guard : detail.guards) {
    if (!guard.is_marked()) continue;
    const Span role = guard.failed_before.empty()
                          ? Span("In place of the guard that failed:", Tone::dim)
                          : Span(fmt::format("✗ This guard failed, and so came {}:", guard.failed_before), Tone::warn,
                                 {Link::To::inside_compile, guard.failed_before});
    page.paragraph({role, place_cell(guard.line)});
    page.verbatim(shorten(printable_line(readable_guard(guard.text)), 400));
  }
  add_steps(page, detail.steps, CodeStep::Sort::fallback, "Fell back to eager", limit);
  add_steps(page, detail.steps, CodeStep::Sort::library_call, "Went to a library", limit);
  add_steps(page, detail.steps, CodeStep::Sort::kernel, "Fused into", limit);

  const PhaseTimes& phases = detail.compile->phases;
  page.gap();
  page.table(phases_table({.total = phases.total(), .phases = ranked_phases(phases)}));
  return page;
}

Page stage_names_page(const CompileDetail& detail) {
  const Strings names(std::from_range, detail.stages | std::views::transform(&LinkedText::name));
  Page page;
  page.table(fields({{"Stages", join(std::span(names).first(detail.main_stages), " ")},
                     {"Also", {join(std::span(names).subspan(detail.main_stages), " "), Tone::dim}}}));
  return page;
}

Page compared_compiles_page(const CompileDetail& before, const CompileDetail& after) {
  Page page;
  page.table({.columns = {{" "},
                          {"Compile"},
                          {"Function", elastic},
                          {"Outcome"},
                          {"Time", right},
                          {"Kernels", right},
                          {"Guards", right}},
              .rows = {compared_compile_row("Before", before), compared_compile_row("After", after)}});

  Table stages{.columns = {{"Stage"}, {"Only before", right}, {"Only after", right}, {}}};
  std::string guard_changes;
  for (const LinkedText& stage : std::span(after.stages).first(after.main_stages)) {
    const LinkedText* earlier = before.stage(stage.name);
    const TextDifference difference(earlier ? std::string_view(earlier->text) : "", stage.text);
    if (stage.name == "guards") guard_changes = difference.changes;
    const std::string_view remark = earlier ? "" : "new";
    stages.rows.push_back({stage.name,
                           format_count(difference.only_before.size(), "line"),
                           format_count(difference.only_after.size(), "line"),
                           {difference.changes.empty() ? "the same" : remark, Tone::dim}});
  }
  for (const LinkedText& stage : std::span(before.stages).first(before.main_stages)) {
    if (!after.stage(stage.name))
      stages.rows.push_back(
          {stage.name, format_count(split_lines(stage.text).size(), "line"), "", {"gone", Tone::dim}});
  }
  page.gap();
  page.table(std::move(stages));
  if (guard_changes.empty()) return page;

  constexpr size_t max_changes = 12;
  const std::vector<std::string_view> changes = split_lines(guard_changes);
  page.heading("Guards that differ");
  const auto shown = std::span(changes).first(std::min(changes.size(), max_changes));
  page.diff(join(Strings(shown.begin(), shown.end()), "\n"));
  page.note_rest(changes.size(), max_changes);
  return page;
}

Page compared_runs_page(std::span<const CompilePair> pairs) {
  Table table{
      .columns = {{" "}, {"Function", elastic}, {"Before"}, {}, {"Time", right}, {"After"}, {}, {"Time", right}}};
  for (const auto& [before, after] : pairs) {
    Span mark;
    if (!before || !after)
      mark = {before ? "-" : "+", Tone::warn};
    else if (before->outcome != after->outcome || before->guard.source != after->guard.source)
      mark = {"≠", Tone::warn};
    Line& row = table.rows.emplace_back(Line{mark, (after ? after : before)->name});
    for (const ListedCompile* compile : {before, after}) {
      if (compile)
        row.append_range(Line{compile->id, outcome_cell(compile->outcome), format_duration(compile->phases.total())});
      else
        row.resize(row.size() + 3);
    }
  }
  Page page;
  page.table(std::move(table));
  page.note("+ only in the later run   - only in the earlier   ≠ another outcome or cause");
  return page;
}

}  // namespace kcache::app
