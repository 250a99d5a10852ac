#include "runs/compile_time.hpp"

#include <algorithm>

namespace kcache {
namespace {

using Item = TimeReport::Item;

// Adds up items under a key of the caller's choice.
class Ranking {
 public:
  void add(const std::string& key, const Item& item) {
    const auto [place, is_new] = items_.try_emplace(key, item);
    if (is_new) return;
    place->second.time += item.time;
    place->second.count += item.count;
  }

  [[nodiscard]] std::vector<Item> slowest_first() const {
    std::vector<Item> items(std::from_range, items_ | std::views::values);
    std::ranges::stable_sort(items, std::greater(), &Item::time);
    return items;
  }

 private:
  std::map<std::string, Item> items_;
};

void count_outcome(LookupCounts& counts, CacheLookup::Outcome outcome) {
  switch (outcome) {
    case CacheLookup::Outcome::hit: ++counts.hits; break;
    case CacheLookup::Outcome::miss: ++counts.misses; break;
    case CacheLookup::Outcome::bypass: ++counts.bypasses; break;
  }
}

const Entry* kernel_named(const Snapshot& cache, const TracedCompile& compile, std::string_view name) {
  for (const std::string& key : compile.wrapper_keys) {
    const Entry* wrapper = entry_with_key(cache, key);
    if (!wrapper) continue;
    for (const Entry* kernel : cache.used(*wrapper, Kind::triton)) {
      if (kernel->name == name) return kernel;
    }
  }
  return nullptr;
}

std::vector<Item> slowest_kernels(const Snapshot& cache, const Run& run) {
  Ranking ranking;
  for (const auto [trace, compile] : run.compiles()) {
    for (const auto& [name, time] : compile->kernel_times) {
      const Entry* entry = kernel_named(cache, *compile, name);
      ranking.add(entry ? entry->id : name, {name, time, 1, {}, entry});
    }
  }
  for (const CompileRecord& call : run.compiler_calls()) {
    const Entry* entry = entry_with_key(cache, call.entry);
    if (call.role == "kernel")
      ranking.add(call.entry, {entry ? entry->name : call.entry, call.wall_time, 1, {}, entry});
  }
  return ranking.slowest_first();
}

void time_by_traces(const Snapshot& cache, const Run& run, TimeReport& report) {
  Ranking functions;
  PhaseTimes all;
  for (const Trace& trace : run.traces) {
    const PhaseMap map(trace, run.journal);
    PhaseTimes process;
    for (const TracedCompile& compile : trace.compiles) {
      const PhaseTimes times = map.within(compile);
      if (compile.is_in_total) process += times;
      const std::string name = compile_name(compile);
      const Frame place = compile.function();
      functions.add(fmt::format("{} {}:{}", name, place.file, place.line),
                    {name, times.total() - times.start_up(), 1, place, entry_of(cache, compile)});
    }
    all += process;
    if (!trace.compiles.empty()) report.processes.push_back({&trace, process});
  }
  std::ranges::stable_sort(report.processes, {},
                           [](const TimeReport::Process& process) { return process.trace->rank; });
  report.basis = TimeReport::Basis::trace;
  report.phases = ranked_phases(all);
  report.functions = functions.slowest_first();
}

void time_by_cache(const Snapshot& cache, TimeReport& report) {
  Ranking functions;
  Ranking kernels;
  for (const Entry& entry : cache.entries) {
    if (!entry.compile_time) continue;
    if (is_kernel(entry.kind)) kernels.add(entry.id, {entry.name, *entry.compile_time, 1, {}, &entry});
    if (entry.kind != Kind::graph) continue;
    functions.add(entry.name, {entry.name, *entry.compile_time, 1, {}, &entry});
    report.total += *entry.compile_time;
    ++report.counts.compiles;
  }
  if (report.total > Seconds(0)) report.phases = {{"Inductor, with kernels and start-up", report.total}};
  report.functions = functions.slowest_first();
  report.kernels = kernels.slowest_first();
}

}  // namespace

std::vector<Item> ranked_phases(const PhaseTimes& times) {
  Ranking ranking;
  for (const auto [name, time] : std::views::zip(phase_names, times.times)) {
    if (time >= std::chrono::microseconds(10)) ranking.add(std::string(name), {std::string(name), time});
  }
  return ranking.slowest_first();
}

bool is_recompile(const TracedCompile& compile) {
  return compile.pass == TracedCompile::Pass::forward &&
         (!compile.failed_guards.empty() || (compile.id.contains('/') && !compile.id.ends_with("/0")));
}

RunCounts count_run(const Run& run) {
  RunCounts counts;
  for (const auto [trace, compile] : run.compiles()) {
    ++counts.compiles;
    counts.recompiles += is_recompile(*compile) ? 1 : 0;
    const auto& failure = compile->failure;
    if (failure && !failure->is_limit() && !compile->is_skipped()) ++counts.failures;
    std::array<Seconds, 2> saved{};
    for (const CacheLookup& lookup : compile->lookups) {
      LookupCounts& layer = lookup.layer == CacheLookup::Layer::graph ? counts.graph : counts.autograd;
      count_outcome(layer, lookup.outcome);
      saved.at(std::to_underlying(lookup.layer)) += lookup.saved;
    }
    counts.saved += std::ranges::max(saved);  // The autograd layer's includes its graphs'.
  }
  for (const Trace& trace : run.traces) counts.first_call_tuning += trace.first_call_tuning;
  if (run.journal) {
    counts.kernel_builds = std::ranges::count(run.journal->compiles, Phase::kernels, phase_of_call);
  }
  return counts;
}

Seconds total_compile_time(const Run& run) {
  return run.compile_time().value_or(run.journal ? PhaseMap(*run.journal).all().total() : Seconds(0));
}

TimeReport report_time(const Snapshot& cache, const Run* run) {
  TimeReport report;
  if (!run) {
    time_by_cache(cache, report);
    return report;
  }
  report.total = total_compile_time(*run);
  report.counts = count_run(*run);
  report.kernels = slowest_kernels(cache, *run);
  if (run->traces.empty() && run->journal) {
    report.basis = TimeReport::Basis::journal;
    report.phases = ranked_phases(PhaseMap(*run->journal).all());
  } else {
    time_by_traces(cache, *run, report);
  }

  return report;
}

}  // namespace kcache
