#include "session/side_by_side.hpp"

#include "diagnose/comparison.hpp"
#include "diagnose/text_difference.hpp"
#include "report/cells.hpp"
#include "report/compile_pages.hpp"
#include "report/history_pages.hpp"
#include "report/run_pages.hpp"

namespace kcache::app {
namespace {

std::string whole_text(const Code& code) {
  std::string text;
  for (int line = 1; line <= code.line_count(); ++line) text.append(code.text(line)) += '\n';
  return text;
}

// Each side opens at its first difference from that line on.
void mark_differences(SideBySide& both, std::array<int, 2> first_lines = {1, 1}) {
  const TextDifference difference(whole_text(both.sides[0].code), whole_text(both.sides[1].code));
  const std::array lines{difference.only_before, difference.only_after};
  for (auto [side, own, first_line] : std::views::zip(both.sides, lines, first_lines)) {
    const auto first = std::ranges::lower_bound(own, first_line);
    side.differences.set(own, first == own.end() ? first_line : *first);
  }
}

SideBySide::Side side_of_stage(const CompileDetail& detail, const std::string& name) {
  const LinkedText* stage = detail.stage(name);
  const std::string title = fmt::format("{} {} · {}", detail.compile->id, detail.compile->name, name);
  return {title, Code(stage ? stage->text : "# This compile has no such stage.", Code::Language::generated_python)};
}

// Without ids and times, which would always differ.
SideBySide::Side side_of_run(const Run& run, const CompileList& compiles) {
  std::string text;
  for (const ListedCompile& compile : compiles)
    text += fmt::format("{:<8} {}  # {}\n", compile.outcome, compile.name, compile_reason(compile).text);
  return {"The compiles of " + run.id, Code(text, Code::Language::generated_python)};
}

}  // namespace

SideBySide entries_side_by_side(const SnapshotPtr& cache, const Entry* before, const Entry& after, const Run* run,
                                CommandFinder& finder) {
  KeyPartPool pool;
  const Result<Comparison> keys = compare_graphs(*cache, after, *cache, before, run, pool);
  const bool is_chosen = before != nullptr;
  if (!is_chosen) before = must(keys).other;
  if (!before) throw Error("No other graph is near this one. Select two entries to compare any two.");

  const std::array entries{before, is_chosen ? &after : keys->graph};
  Inspection left(cache, *entries[0], finder);
  Inspection right(cache, *entries[1], finder);
  SideBySide both{{{{entries[0]->name, std::move(left.code)}, {entries[1]->name, std::move(right.code)}}}};
  mark_differences(both, {left.first_line, right.first_line});

  if (keys && keys->other != keys->graph) both.summary = comparison_page(*keys);
  Table facts{
      .columns = {{}, {.fit = Column::Fit::elastic}, {.fit = Column::Fit::right}, {.fit = Column::Fit::right}, {}}};
  for (const auto [label, entry, side] : std::views::zip(std::array{"Left", "Right"}, entries, both.sides)) {
    facts.rows.push_back({{label, Tone::dim},
                          name_cell(*entry),
                          format_bytes(entry->bytes),
                          time_cell(entry->compile_time),
                          {format_count(side.differences.lines.size(), "line") + " only here", Tone::dim}});
  }
  both.summary.gap();
  both.summary.table(std::move(facts));
  return both;
}

SideBySide compiles_side_by_side(const CompileDetail& before, const CompileDetail& after, const std::string& stage) {
  SideBySide both{{side_of_stage(before, stage), side_of_stage(after, stage)}, compared_compiles_page(before, after)};
  mark_differences(both);
  return both;
}

SideBySide runs_side_by_side(const Analysis& analysis, const RunChoice& choice) {
  const RunDiff diff = compare_runs(*analysis.cache, choice, {});
  KeyPartPool pool;
  const auto side = [&](const Run& run) {
    return side_of_run(run, list_compiles({.cache = *analysis.cache, .pool = pool, .run = &run}, {}));
  };
  SideBySide both{{side(*diff.before), side(*diff.after)}, diff_page(diff)};
  mark_differences(both);
  return both;
}

}  // namespace kcache::app
