#include "session/timeline_state.hpp"

#include <cmath>
#include <ranges>

#include "report/cells.hpp"
#include "report/history_pages.hpp"
#include "sys/shell_words.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_unfolded_tracks = 2;

// What PyTorch's spans do, by a part of their names. The first that fits counts. A bar's detail has the span's own
// name.
constexpr auto span_meanings = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"bytecode_tracing", "tracing Python"},
    {"build_guards", "building guards"},
    {"compile_attempt", "one attempt"},
    {"backend_compile", "back end"},
    {"call_user_compiler", "back end"},
    {"create_aot_dispatcher", "AOTAutograd"},
    {"aot_collect_metadata", "running on fake tensors"},
    {"aot_trace_joint_graph", "tracing the backward pass"},
    {"min_cut", "splitting forward from backward"},
    {"pre_grad_passes", "passes before autograd"},
    {"joint_graph_passes", "passes on the joint graph"},
    {"post_grad_passes", "passes after autograd"},
    {"fake_tensor_prop", "working out shapes"},
    {"fw_compiler", "Inductor, forward"},
    {"bw_compiler", "Inductor, backward"},
    {"backward_compile", "backward compile"},
    {"compile_fx", "Inductor"},
    {"inductor_compile", "Inductor"},
    {"fx_codegen_and_compile", "Inductor"},
    {"GraphLowering.run", "lowering"},
    {"Scheduler.__init__", "scheduling"},
    {"fused_nodes", "fusing"},
    {"Scheduler.codegen", "writing kernels"},
    {"Codegen.generate", "writing the wrapper"},
    {"GraphLowering.codegen", "writing code"},
    {"code_gen", "writing and building code"},
    {"compile_to_", "writing and building code"},
    {"PyCodeCache.load", "loading code"},
    {"async_compile.wait", "waiting for kernels"},
    {"async_compile.precompile", "building a kernel"},
    {"precompile_header", "precompiling the header"},
    {"compile_file", "C++ compiler"},
    {"torch_key", "hashing PyTorch"},
    {"triton_key", "hashing Triton"},
    {"inductor_load", "loading from the cache"},
    {"TritonBundler.read", "unpacking kernels"},
    {"TritonBundler.collect", "packing kernels"},
    {"CUDAGraphNode.record", "recording a CUDA graph"},
    {"coordinate_descent", "tuning a kernel"},
    {"benchmark", "timing kernels"},
});

std::string_view plain_span_name(std::string_view name) {
  const auto found =
      std::ranges::find_if(span_meanings, [&](const auto& meaning) { return name.contains(meaning.first); });
  return found == span_meanings.end() ? name : found->second;
}

Seconds middle_of(const Interval& interval) { return interval.start + interval.length() / 2; }

}  // namespace

std::string bar_label(const Timeline::Bar& bar) {
  const std::string_view outcome = bar.phase ? "" : outcome_name(*bar.compile);
  if (bar.phase && !bar.call) return Span(plain_span_name(bar.name)).text;
  return Span(outcome.empty() ? bar.name : fmt::format("{} · {}", bar.name, outcome)).text;
}

void TimelineState::show(AnalysisPtr analysis) {
  const bool is_same_run = selected_ && analysis->run && analysis->run->id == analysis_->run->id;
  const bool is_fitted = !is_same_run || window_.length() >= analysis_->timeline.length;
  const Timeline::Bar before = is_same_run ? *selected_ : Timeline::Bar();
  analysis_ = std::move(analysis);
  selected_ = nullptr;
  lanes_.clear();
  if (is_fitted) fit();

  // The same bar, or else the compile that is running, or else the slowest.
  std::pair<const Timeline::Track*, const Timeline::Bar*> best{};
  const auto rank = [&](const Timeline::Bar& bar) {
    const bool is_running = !bar.phase && !bar.compile->has_ended;
    return std::tuple(bar.start == before.start && bar.name == before.name, is_running, !bar.phase, bar.length());
  };
  for (const Timeline::Track& track : analysis_->timeline.tracks) {
    for (const Timeline::Bar& bar : track.rows | std::views::join) {
      if (!best.second || rank(bar) > rank(*best.second)) best = {&track, &bar};
    }
  }
  const Interval window = window_;
  if (best.second) select(*best.first, *best.second);
  window_ = window;
}

void TimelineState::select(const Timeline::Track& track, const Timeline::Bar& bar) {
  selected_ = &bar;
  lanes_.clear();
  const auto& tracks = analysis_->timeline.tracks;
  for (const Timeline::Track& each : tracks) {
    const bool is_folded = tracks.size() > max_unfolded_tracks && &each != &track;
    for (const Timeline::Row& row : each.rows | std::views::take(is_folded ? 1 : each.rows.size())) {
      if (!row.empty()) lanes_.push_back({&each, &row, lanes_.empty() || lanes_.back().track != &each});
    }
  }
  if (bar.end < window_.start || bar.start > window_.end) pan(middle_of(bar) - middle_of(window_));

  detail_ = {};
  const Snapshot& cache = *analysis_->cache;
  if (bar.phase)
    detail_.paragraph({{bar.name, Tone::strong}, format_duration(bar.length()), {name_of(*bar.phase), Tone::dim}});
  if (bar.call) {
    if (const Entry* entry = entry_with_key(cache, bar.call->entry))
      detail_.paragraph({{name_of(entry->kind), Tone::dim}, {entry->name, Tone::accent, link()}});
    detail_.verbatim(join_words(bar.call->argv), Tone::dim);
  }
  if (!bar.compile) return;
  const auto has_it = [&](const ListedCompile& listed) {
    return listed.traced == bar.compile || listed.backward == bar.compile;
  };
  if (const auto listed = std::ranges::find_if(analysis_->compiles(), has_it); listed != analysis_->compiles().end())
    detail_.paragraph({{"› its graphs, guards and code", Tone::accent, {Link::To::inside_compile, listed->id}}});
  detail_.append(compile_page(cache, *bar.compile, analysis_->timeline.phases.at(bar.compile)));
}

bool TimelineState::select_compile_of(const Entry& entry) {
  if (!analysis_) return false;
  const Snapshot& cache = *analysis_->cache;
  const Entry* wanted = cache.find(entry.id);
  if (!wanted) return false;
  for (const Timeline::Track& track : analysis_->timeline.tracks) {
    for (const Timeline::Bar& bar : track.rows | std::views::join) {
      const Entry* made = bar.phase ? nullptr : entry_of(cache, *bar.compile);
      if (!made ||
          !std::ranges::binary_search(cache.reached_from(std::array{cache.index_of(*made)}), cache.index_of(*wanted)))
        continue;
      select(track, bar);
      return true;
    }
  }
  return false;
}

size_t TimelineState::selected_lane() const {
  const auto has_it = [&](const Lane& lane) {
    return std::less_equal()(lane.row->data(), selected_) && std::less_equal()(selected_, &lane.row->back());
  };
  return std::ranges::find_if(lanes_, has_it) - lanes_.begin();
}

void TimelineState::step_along(int step) {
  if (!selected_) return;
  const Lane lane = lanes_[selected_lane()];
  select(*lane.track,
         (*lane.row)[std::clamp<std::ptrdiff_t>(selected_ - lane.row->data() + step, 0, std::ssize(*lane.row) - 1)]);
}

void TimelineState::step_across(int step) {
  const size_t next = selected_ ? selected_lane() + step : SIZE_MAX;
  if (next >= lanes_.size()) return;
  // The longest bar above or below it, or else the nearest.
  const Lane lane = lanes_[next];
  const auto overlap = [&](const Timeline::Bar& bar) {
    return std::min(bar.end, selected_->end) - std::max(bar.start, selected_->start);
  };
  select(*lane.track, *std::ranges::max_element(*lane.row, {}, overlap));
}

void TimelineState::set_window(Seconds start, Seconds length) {
  constexpr Seconds least(1e-4);
  const Seconds whole = std::max(analysis_ ? analysis_->timeline.length : least, least);
  length = std::clamp(length, least, whole);
  start = std::clamp(start, Seconds(0), whole - length);
  window_ = {start, start + length};
}

void TimelineState::zoom(double factor, std::optional<Seconds> around) {
  const Seconds fixed =
      around.value_or(std::clamp(selected_ ? middle_of(*selected_) : middle_of(window_), window_.start, window_.end));
  set_window(fixed - (fixed - window_.start) / factor, window_.length() / factor);
}

void TimelineState::zoom_to_selection() {
  if (selected_) set_window(selected_->start - selected_->length() * 0.05, selected_->length() * 1.1);
}

std::span<const Timeline::Bar> TimelineState::in_sight(const Timeline::Row& row) const {
  const auto first = std::ranges::lower_bound(row, window_.start, {}, &Interval::end);
  return {first, std::ranges::upper_bound(first, row.end(), window_.end, {}, &Interval::start)};
}

std::vector<std::pair<Seconds, std::string>> TimelineState::ticks(int count) const {
  const double least = window_.length().count() / std::max(count, 1);
  const double power = std::pow(10, std::floor(std::log10(least)));
  const double step = power * (least <= 2 * power ? 2 : (least <= 5 * power ? 5 : 10));
  const int decimals = std::max(0, static_cast<int>(-std::floor(std::log10(step))));
  std::vector<std::pair<Seconds, std::string>> ticks;
  for (auto i = static_cast<int64_t>(std::ceil(window_.start.count() / step)); std::ssize(ticks) <= count; ++i) {
    const Seconds time(static_cast<double>(i) * step);
    if (time > window_.end) break;
    ticks.emplace_back(time, fmt::format("{:.{}f} s", time.count(), decimals));
  }
  return ticks;
}

Link TimelineState::link() const {
  if (!selected_) return {};
  const Snapshot& cache = *analysis_->cache;
  const Entry* entry = selected_->call ? entry_with_key(cache, selected_->call->entry)
                                       : (selected_->compile ? entry_of(cache, *selected_->compile) : nullptr);
  return entry ? name_cell(*entry).link : Link();
}

}  // namespace kcache::app
