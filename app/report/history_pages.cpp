#include "report/history_pages.hpp"

#include <ranges>

#include "findings/wording.hpp"
#include "formats/guard.hpp"
#include "report/cells.hpp"
#include "runs/timeline.hpp"

namespace kcache::app {
namespace {

using enum Column::Fit;

Span time_bar(Seconds part, Seconds whole) { return bar(part.count(), whole.count()); }

std::string lookups_text(const LookupCounts& counts) {
  const std::string text = format_count(counts.hits, "hit") + ", " + format_count(counts.misses, "miss", "misses");
  return counts.bypasses > 0 ? text + ", " + format_count(counts.bypasses, "bypass", "bypasses") : text;
}

Table processes_table(const TimeReport& report) {
  Table table{.columns = {{"Process"},
                          {"Compiles", right},
                          {"Start-up", right},
                          {"Kernels", right},
                          {"Tuning", right},
                          {"Total", right},
                          {}}};
  for (const auto& [trace, phases] : report.processes) {
    table.rows.push_back({process_name(*trace), std::to_string(trace->compiles.size()),
                          format_duration(phases.start_up()), format_duration(phases[Phase::kernels]),
                          format_duration(phases[Phase::autotuning]), format_duration(phases.total()),
                          time_bar(phases.total(), report.total)});
  }
  return table;
}

}  // namespace

Line run_headline(Seconds total, const RunCounts& counts) {
  Line line{{fmt::format("{} in {}:", format_duration(total), format_count(counts.compiles, "compile")), Tone::strong},
            lookups_text(counts.graph)};
  if (counts.recompiles > 0) line.emplace_back("· " + format_count(counts.recompiles, "recompile"), Tone::warn);
  if (counts.failures > 0) line.emplace_back(fmt::format("· {} failed", counts.failures), Tone::bad);
  if (counts.saved > Seconds(0)) line.emplace_back("· hits saved " + format_duration(counts.saved), Tone::good);
  return line;
}

Line time_headline(const TimeReport& report) {
  const std::string total = format_duration(report.total);
  switch (report.basis) {
    case TimeReport::Basis::trace: return run_headline(report.total, report.counts);
    case TimeReport::Basis::journal:
      return {{total + " in compilers.", Tone::strong},
              {"The program wrote no trace, so PyTorch's own time is not known.", Tone::dim}};
    case TimeReport::Basis::cache: break;
  }
  if (report.counts.compiles == 0) return {{"The cache holds no graph.", Tone::strong}};
  return {{fmt::format("At least {} for {}.", total, format_count(report.counts.compiles, "graph")), Tone::strong},
          {"The cache knows only Inductor's time, and only for the graphs that it kept.", Tone::dim}};
}

Table phases_table(const TimeReport& report) {
  Table table{.columns = {{"Phase", elastic}, {"Time", right}, {"Share", right}, {}}};
  for (const TimeReport::Item& phase : report.phases) {
    table.rows.push_back({phase.name,
                          format_duration(phase.time),
                          {fmt::format("{:.0f}%", 100 * phase.time / report.total), Tone::dim},
                          time_bar(phase.time, report.total)});
  }
  return table;
}

Table slowest_table(std::string_view title, std::span<const TimeReport::Item> items, size_t limit) {
  Table table{.columns = {{std::string(title), elastic}, {}, {"Compiles", right}, {"Time", right}, {}}};
  for (const TimeReport::Item& item : items | std::views::take(limit)) {
    table.rows.push_back({{item.name, Tone::plain, item.entry ? name_cell(*item.entry).link : Link()},
                          place_cell(item.place),
                          {std::to_string(item.count), Tone::dim},
                          format_duration(item.time),
                          time_bar(item.time, items.front().time)});
  }
  return table;
}

Page time_page(const TimeReport& report, std::span<const Finding> findings) {
  Page page;
  page.paragraph(time_headline(report));
  for (const Table& table :
       {phases_table(report), slowest_table("Function", report.functions, 10),
        slowest_table("Kernel", report.kernels, 8), report.processes.size() > 1 ? processes_table(report) : Table()}) {
    page.gap();
    page.table(table);
  }
  if (report.counts.first_call_tuning > Seconds(0)) {
    page.gap();
    page.note(fmt::format("Beside the total, kernels were tuned for {} when they first ran.",
                          format_duration(report.counts.first_call_tuning)));
  }
  for (const Finding& finding : findings) add_finding(page, finding);
  if (report.basis == TimeReport::Basis::cache) {
    page.gap();
    page.note("For all phases, hits and misses, record a run, or name its --trace:");
    page.verbatim(how_to_record, Tone::accent);
  }
  return page;
}

Page comparison_page(const Comparison& comparison) {
  Page page;
  const auto line = [](const char* label, const Entry& graph) -> Line {
    return {{label, Tone::dim}, name_cell(graph), {graph.variant, Tone::dim}, id_cell(graph)};
  };
  Table graphs{.columns = {{}, {.fit = elastic}, {.fit = elastic}, {}}};
  if (comparison.other) graphs.rows.push_back(line("Before", *comparison.other));
  graphs.rows.push_back(line(comparison.other ? "After" : "Graph", *comparison.graph));
  page.table(std::move(graphs));
  page.gap();
  if (!comparison.other)
    page.paragraph({"No other graph has its operations or its function, so it was a first compile."});
  else if (comparison.changes.empty())
    page.paragraph({{"Their keys are the same, so one would be a hit for the other.", Tone::good}});

  constexpr size_t max_changes = 12;
  for (const Change& change : comparison.changes | std::views::take(max_changes)) {
    Line title{{change.subject, &change == comparison.changes.data() ? Tone::strong : Tone::plain}};
    if (change.alike > 0)
      title.emplace_back(fmt::format("and {} alike", format_count(change.alike, "input")), Tone::dim);
    if (change.subject != change.name) title.emplace_back(change.name, Tone::dim);
    page.paragraph(std::move(title));
    page.verbatim(fmt::format("before  {}\nafter   {}", change.before, change.after));
  }
  page.note_rest(comparison.changes.size(), max_changes, ", which --json lists");
  return page;
}

Page compile_page(const Snapshot& cache, const TracedCompile& compile, const PhaseTimes& phases) {
  Page page;
  page.paragraph({{compile_name(compile), Tone::strong},
                  {compile.id, Tone::dim},
                  outcome_cell(outcome_name(compile)),
                  format_duration(compile.length())});
  const Entry* entry = entry_of(cache, compile);
  const CacheLookup* lookup = compile.graph_lookup();
  const std::string failed_guard =
      compile.failed_guards.empty() ? "" : FailedGuard::parse(compile.failed_guards[0]).text;
  page.table(fields(
      {{"Defined at", place_cell(compile.function())},
       {"Called at", place_cell(call_site(compile.stack))},
       {"Graph", entry ? Span(entry->name + " " + entry->variant, Tone::accent, name_cell(*entry).link) : Span()},
       {"Failed guard", {failed_guard, Tone::warn}},
       {"Bypassed", lookup && lookup->outcome == CacheLookup::Outcome::bypass ? lookup->reason : ""},
       {"Graph break", compile.breaks.empty() ? "" : compile.breaks.front().reason},
       {"Failure", {compile.failure ? compile.failure->headline().substr(0, 400) : "", Tone::bad}}}));
  page.gap();
  page.table(phases_table({.total = phases.total(), .phases = ranked_phases(phases)}));
  return page;
}

}  // namespace kcache::app
