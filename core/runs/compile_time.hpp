// Where compile time went.
#pragma once

#include "runs/phases.hpp"
#include "runs/run.hpp"

namespace kcache {

struct LookupCounts {
  size_t hits = 0;
  size_t misses = 0;
  size_t bypasses = 0;
};

struct RunCounts {
  LookupCounts graph;
  LookupCounts autograd;
  size_t compiles = 0;
  size_t recompiles = 0;
  size_t failures = 0;
  std::optional<size_t> kernel_builds;  // Calls of a compiler for a kernel. Only a recording sees them.
  Seconds saved{};                      // What the hits took when they were compiled.
  Seconds first_call_tuning{};          // Not in the total.
};
[[nodiscard]] RunCounts count_run(const Run& run);

// Whether Dynamo had compiled the same frame before in that process.
[[nodiscard]] bool is_recompile(const TracedCompile& compile);

// By its traces, else by the compiler calls in its journal.
[[nodiscard]] Seconds total_compile_time(const Run& run);

struct TimeReport {
  // A journal has only the compilers' time, and a cache only Inductor's for the graphs that it kept.
  enum class Basis : uint8_t { trace, journal, cache };

  struct Item {
    std::string name;
    Seconds time{};
    size_t count = 0;
    Frame place;
    const Entry* entry = nullptr;
  };
  struct Process {
    const Trace* trace;
    PhaseTimes phases;
  };

  Basis basis = Basis::cache;
  Seconds total{};
  RunCounts counts;
  std::vector<Item> phases;     // These three slowest first.
  std::vector<Item> functions;  // Without start-up costs.
  std::vector<Item> kernels;
  std::vector<Process> processes;
};
inline constexpr auto time_basis_names = std::to_array<std::string_view>({"trace", "journal", "cache"});

[[nodiscard]] std::vector<TimeReport::Item> ranked_phases(const PhaseTimes& times);

// `run` may be null. The report points into both.
[[nodiscard]] TimeReport report_time(const Snapshot& cache, const Run* run);

}  // namespace kcache
