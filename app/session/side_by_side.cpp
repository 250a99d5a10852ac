#include "session/side_by_side.hpp"

#include <unordered_set>

#include "diagnose/comparison.hpp"
#include "report/cells.hpp"
#include "report/history_pages.hpp"

namespace kcache::app {
namespace {

Highlight lines_only_in(const Inspection& ours, const Inspection& theirs) {
  std::unordered_set<std::string_view> shared;
  for (int line = 1; line <= theirs.code.line_count(); ++line) shared.insert(theirs.code.text(line));
  std::vector<int> lines;
  for (int line = 1; line <= ours.code.line_count(); ++line) {
    if (!shared.contains(ours.code.text(line))) lines.push_back(line);
  }
  const auto first = std::ranges::lower_bound(lines, ours.first_line);
  Highlight highlight;
  highlight.set(lines, first == lines.end() ? ours.first_line : *first);
  return highlight;
}

}  // namespace

SideBySide::SideBySide(const SnapshotPtr& cache, const Entry* before, const Entry& after, const Run* run,
                       CommandFinder& finder) {
  KeyPartPool pool;
  const Result<Comparison> keys = compare_graphs(*cache, after, *cache, before, run, pool);
  const bool is_chosen = before != nullptr;
  if (!is_chosen) before = must(keys).other;
  if (!before) throw Error("No other graph is near this one. Select two entries to compare any two.");
  for (const Entry* entry : {before, is_chosen ? &after : keys->graph})
    sides.push_back({Inspection(cache, *entry, finder)});
  sides[0].differences = lines_only_in(sides[0].inspection, sides[1].inspection);
  sides[1].differences = lines_only_in(sides[1].inspection, sides[0].inspection);

  if (keys && keys->other != keys->graph) summary = comparison_page(*keys);
  Table facts{
      .columns = {{}, {.fit = Column::Fit::elastic}, {.fit = Column::Fit::right}, {.fit = Column::Fit::right}, {}}};
  for (const Side& side : sides) {
    const Entry& entry = *side.inspection.detail.entry;
    facts.rows.push_back({{&side == sides.data() ? "Left" : "Right", Tone::dim},
                          name_cell(entry),
                          format_bytes(entry.bytes),
                          time_cell(entry.compile_time),
                          {format_count(side.differences.lines.size(), "line") + " only here", Tone::dim}});
  }
  summary.gap();
  summary.table(std::move(facts));
}

}  // namespace kcache::app
