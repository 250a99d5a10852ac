#include "runs/phases.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>
#include <unordered_map>

namespace kcache {
namespace {

using Stretch = PhaseMap::Stretch;

// The first whose text is in a span's name counts.
constexpr auto phase_signs = std::to_array<std::pair<std::string_view, Phase>>({
    {"torch_key", Phase::fingerprint},
    {"triton_key", Phase::fingerprint},
    {"precompile_header", Phase::header},
    {"_template_autotuning", Phase::autotuning},
    {"_template_precompiling", Phase::autotuning},
    {"benchmark", Phase::autotuning},
    {"coordinate_descent", Phase::autotuning},
    {"cutlass_utils", Phase::autotuning},
    {"async_compile.", Phase::kernels},
    {"PyCodeCache.load", Phase::kernels},
    {"compile_file", Phase::kernels},
    {"AotCodeCompiler", Phase::kernels},
    {"cpp_wrapper_compile", Phase::kernels},
    {"inductor_load", Phase::cache_load},
    {"TritonBundler.read", Phase::cache_load},
    {"_recursive_", Phase::passes},
    {"inductor_compile", Phase::codegen},
    {"compile_fx_inner", Phase::codegen},
    {"code_gen", Phase::codegen},
    {"backend_compile", Phase::autograd},
    {"create_aot_dispatcher", Phase::autograd},
});

// A run of the compiler on the main thread.
struct CompilerSpan {
  const TraceSpan* span;
  const TraceSpan* parent;
  bool is_for_kernels;
};

std::vector<CompilerSpan> compiler_spans(const Trace& trace) {
  const auto handles_kernels = [](const TraceSpan* outer) { return phase_of_span(outer->name) >= Phase::kernels; };
  std::vector<CompilerSpan> found;
  std::vector<const TraceSpan*> around;
  for (const TraceSpan& span : trace.spans) {
    if (span.is_on_worker) continue;
    while (!around.empty() && !around.back()->contains(span)) around.pop_back();
    if (span.name == "compile_file" && !around.empty())
      found.push_back({&span, around.back(), std::ranges::any_of(around, handles_kernels)});
    around.push_back(&span);
  }
  return found;
}

// The compiler runs on the main thread, and outside the loading or timing of kernels, only for ISA probes. After each,
// a second Python loads the probe, which no span shows: the gaps between them say how long that takes.
void infer_isa_probes(std::span<const CompilerSpan> runs, std::vector<Stretch>& stretches) {
  const auto first = std::ranges::find(runs, false, &CompilerSpan::is_for_kernels);
  if (first == runs.end()) return;
  std::vector<const TraceSpan*> probes;
  for (const CompilerSpan& run : runs) {
    if (!run.is_for_kernels && run.parent == first->parent) probes.push_back(run.span);
  }

  Seconds gaps{};
  for (const auto [earlier, later] : probes | std::views::pairwise) gaps += later->start - earlier->end;
  const Seconds last_load = probes.size() > 1 ? gaps / (probes.size() - 1) : Seconds(0);
  const Seconds end = std::min(probes.back()->end + last_load, first->parent->end);
  stretches.push_back({{probes.front()->start, end}, Phase::isa});
}

// The header is preprocessed, to learn its key, and then built, before any kernel is.
void infer_header_builds(std::span<const CompilerSpan> runs, std::vector<Stretch>& stretches) {
  const TraceSpan* preprocessing = nullptr;
  for (const CompilerSpan& run : runs) {
    const bool follows_it = preprocessing && run.parent->contains(*preprocessing);
    if (follows_it && run.span->length() > 3 * preprocessing->length())
      stretches.push_back({{preprocessing->start, run.span->end}, Phase::header});
    const bool may_preprocess = !follows_it && run.parent->name.starts_with("PyCodeCache.load");
    preprocessing = may_preprocess ? run.span : nullptr;
  }
}

void infer_start_up(const Trace& trace, std::vector<Stretch>& stretches) {
  const std::vector<CompilerSpan> runs = compiler_spans(trace);
  infer_header_builds(runs, stretches);
  infer_isa_probes(runs, stretches);
}

auto all_calls(const Journal& journal) {
  return std::array{std::span(journal.compiles), std::span(journal.calls)} | std::views::join;
}

}  // namespace

std::optional<Phase> phase_of_span(std::string_view name) {
  const auto found = std::ranges::find_if(phase_signs, [&](const auto& sign) { return name.contains(sign.first); });
  return found == phase_signs.end() ? std::nullopt : std::optional(found->second);
}

Phase phase_of_call(const CompileRecord& call) {
  return call.role == "isa" ? Phase::isa : (call.role == "header" ? Phase::header : Phase::kernels);
}

Interval interval_of(const CompileRecord& call) {
  const Seconds start = call.started.time_since_epoch();
  return {start, start + call.wall_time};
}

PhaseTimes& PhaseTimes::operator+=(const PhaseTimes& other) {
  std::ranges::transform(times, other.times, times.begin(), std::plus());
  return *this;
}

Seconds PhaseTimes::total() const { return std::reduce(times.begin(), times.end()); }

Seconds PhaseTimes::start_up() const {
  return std::reduce(times.begin() + std::to_underlying(Phase::fingerprint), times.end());
}

PhaseMap::PhaseMap(const Trace& trace, const std::optional<Journal>& journal) {
  std::vector<Stretch> nested;
  std::unordered_map<std::string_view, std::optional<Phase>> phases;  // Thousands of spans have a few dozen names.
  for (const TraceSpan& span : trace.spans) {
    const auto [known, is_new] = phases.try_emplace(span.name);
    std::optional<Phase>& phase = known->second;
    if (is_new) phase = phase_of_span(span.name);
    if (phase && !span.is_on_worker) nested.push_back({span, *phase});
  }
  const size_t span_count = nested.size();
  if (journal) {
    for (const CompileRecord& call : all_calls(*journal)) {
      if (call.pid == trace.pid && phase_of_call(call) != Phase::kernels)
        nested.push_back({interval_of(call), phase_of_call(call)});
    }
  }
  if (nested.size() == span_count) infer_start_up(trace, nested);
  flatten(nested);
}

PhaseMap::PhaseMap(const Journal& journal) {
  std::vector<Stretch> nested;
  for (const CompileRecord& call : all_calls(journal)) nested.push_back({interval_of(call), phase_of_call(call)});
  flatten(nested);
}

void PhaseMap::flatten(std::span<const Stretch> nested) {
  std::vector<std::tuple<Seconds, Phase, int>> edges;
  for (const Stretch& stretch : nested) {
    edges.emplace_back(stretch.start, stretch.phase, 1);
    edges.emplace_back(stretch.end, stretch.phase, -1);
  }
  std::ranges::sort(edges);

  std::map<Phase, int> under_way;
  Seconds since{};
  for (const auto& [time, phase, step] : edges) {
    if (!under_way.empty() && time > since) {
      const Phase winner = under_way.rbegin()->first;
      if (!stretches_.empty() && stretches_.back().phase == winner && stretches_.back().end == since)
        stretches_.back().end = time;
      else
        stretches_.push_back({{since, time}, winner});
    }
    since = time;
    under_way[phase] += step;
    if (under_way[phase] == 0) under_way.erase(phase);
  }
}

PhaseTimes PhaseMap::within(const TracedCompile& compile) const {
  PhaseTimes times;
  auto stretch = std::ranges::upper_bound(stretches_, compile.start, {}, &Stretch::end);
  for (; stretch != stretches_.end() && stretch->start < compile.end; ++stretch)
    times[stretch->phase] += std::min(stretch->end, compile.end) - std::max(stretch->start, compile.start);
  const Phase rest = compile.pass == TracedCompile::Pass::forward ? Phase::dynamo : Phase::autograd;
  times[rest] += std::max(Seconds(0), compile.length() - times.total());
  return times;
}

PhaseTimes PhaseMap::all() const {
  PhaseTimes times;
  for (const Stretch& stretch : stretches_) times[stretch.phase] += stretch.length();
  return times;
}

}  // namespace kcache
