#include "runs/timeline.hpp"

#include <algorithm>
#include <ranges>

#include "sys/json.hpp"

namespace kcache {
namespace {

using Bar = Timeline::Bar;

constexpr size_t max_rows = 256;
constexpr const char* compilers_title = "compilers";

// On the first row from `depth` on that has room. Bars come in order of start.
void place_bar(Timeline::Track& track, Bar bar, size_t depth = 0) {
  while (depth < track.rows.size() && !track.rows[depth].empty() && track.rows[depth].back().end > bar.start) ++depth;
  if (depth >= max_rows) return;
  if (depth >= track.rows.size()) track.rows.resize(depth + 1);
  track.rows[depth].push_back(std::move(bar));
}

// A span that fills the one around it, in the same phase, says nothing new: PyTorch has ten such in each compile.
bool repeats_parent(const Bar& bar, const Interval& parent, std::optional<Phase> parent_phase) {
  return bar.phase == parent_phase && bar.length() > 0.9 * parent.length();
}

Timeline::Track process_track(const Trace& trace, const PhaseMap& phases) {
  std::vector<Bar> bars;
  for (const TracedCompile& compile : trace.compiles) bars.push_back({compile, compile_name(compile), {}, &compile});
  const size_t compile_count = bars.size();
  for (const TraceSpan& span : trace.spans) {
    if (!span.is_on_worker)
      bars.push_back({span, std::string(trim(span.name + " " + span.shapes)), phase_of_span(span.name)});
  }

  Timeline::Track track{process_name(trace)};
  for (const Bar& bar : bars | std::views::take(compile_count)) place_bar(track, bar);
  const size_t first_row = track.rows.size();
  std::vector<Bar> around;
  for (Bar& bar : bars | std::views::drop(compile_count)) {
    while (!around.empty() && !around.back().contains(bar)) around.pop_back();
    const Seconds middle = bar.start + bar.length() / 2;
    const auto owner = std::ranges::upper_bound(trace.compiles, middle, {}, &TracedCompile::start);
    if (owner != trace.compiles.begin() && middle <= std::prev(owner)->end) bar.compile = &*std::prev(owner);

    const auto stretch = std::ranges::upper_bound(phases.stretches(), middle, {}, &Interval::end);
    if (stretch != phases.stretches().end() && stretch->contains(bar)) bar.phase = stretch->phase;
    if (!bar.phase) bar.phase = around.empty() ? Phase::dynamo : around.back().phase;
    if (around.empty() ? bar.compile && repeats_parent(bar, *bar.compile, Phase::dynamo)
                       : repeats_parent(bar, around.back(), around.back().phase))
      continue;
    place_bar(track, bar, first_row + around.size());
    around.push_back(bar);
  }
  return track;
}

Timeline::Track compiler_track(const Snapshot& cache, const Run& run) {
  std::vector<Bar> bars;
  for (const CompileRecord& call : run.compiler_calls()) {
    const Entry* entry = entry_with_key(cache, call.entry);
    bars.push_back({interval_of(call), entry ? entry->name : call.role, phase_of_call(call), nullptr, &call});
  }
  const bool has_recorded_calls = !bars.empty();
  for (const Trace& trace : run.traces) {
    for (const TraceSpan& span : trace.spans) {
      if (span.is_on_worker && !has_recorded_calls) bars.push_back({span, span.name, Phase::kernels});
    }
  }
  std::ranges::stable_sort(bars, {}, &Bar::start);
  Timeline::Track track{compilers_title};
  for (Bar& bar : bars) place_bar(track, std::move(bar));
  return track;
}

}  // namespace

std::string process_name(const Trace& trace) {
  return trace.rank ? fmt::format("rank {}", *trace.rank) : fmt::format("process {}", trace.pid);
}

std::string_view outcome_name(const TracedCompile& compile) {
  if (compile.has_failed()) return "failed";
  if (!compile.has_ended) return "running";
  const CacheLookup* lookup = compile.graph_lookup();
  return lookup ? std::array{"hit", "miss", "bypass"}.at(std::to_underlying(lookup->outcome)) : "";
}

Timeline lay_out(const Snapshot& cache, const Run& run) {
  Timeline timeline;
  for (const Trace& trace : run.traces) {
    const PhaseMap phases(trace, run.journal);
    timeline.tracks.push_back(process_track(trace, phases));
    for (const TracedCompile& compile : trace.compiles) timeline.phases[&compile] = phases.within(compile);
  }
  timeline.tracks.push_back(compiler_track(cache, run));
  std::erase_if(timeline.tracks, [](const Timeline::Track& track) { return track.rows.empty(); });

  auto bars = timeline.tracks | std::views::transform(&Timeline::Track::rows) | std::views::join | std::views::join;
  Seconds origin = Seconds::max();
  for (const Bar& bar : bars) origin = std::min(origin, bar.start);
  for (Bar& bar : bars) {
    bar.start -= origin;
    bar.end -= origin;
    timeline.length = std::max(timeline.length, bar.end);
  }
  return timeline;
}

std::string chrome_trace(const Timeline& timeline) {
  Strings events;
  for (const auto [process, track] : std::views::enumerate(timeline.tracks)) {
    events.push_back(
        dump_json({{"name", "process_name"}, {"ph", "M"}, {"pid", process}, {"args", {{"name", track.title}}}}));
    for (const auto [depth, row] : std::views::enumerate(track.rows)) {
      for (const Bar& bar : row) {
        // A viewer nests what shares a thread, so only spans do.
        const bool is_span = bar.phase && track.title != compilers_title;
        Json event{{"name", bar.name},
                   {"cat", bar.phase ? name_of(*bar.phase) : "compile"},
                   {"ph", "X"},
                   {"ts", bar.start.count() * 1e6},
                   {"dur", bar.length().count() * 1e6},
                   {"pid", process},
                   {"tid", is_span ? max_rows : depth}};
        if (bar.compile) event["args"] = {{"compile_id", bar.compile->id}, {"cache", outcome_name(*bar.compile)}};
        events.push_back(dump_json(event));
      }
    }
  }
  return fmt::format("{{\"traceEvents\":[\n{}\n]}}\n", join(events, ",\n"));
}

}  // namespace kcache
