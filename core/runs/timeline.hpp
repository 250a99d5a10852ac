// A run laid out in time, for a flame chart.
#pragma once

#include "runs/phases.hpp"
#include "runs/run.hpp"

namespace kcache {

struct Timeline {
  // Times count from the first bar.
  struct Bar : Interval {
    std::string name;
    std::optional<Phase> phase;  // Nothing for a compile as a whole.
    const TracedCompile* compile = nullptr;
    const CompileRecord* call = nullptr;
  };
  using Row = std::vector<Bar>;  // In order, with no overlap.

  // A process, with its compiles on the first row and their spans below; or the compilers that ran beside it.
  struct Track {
    std::string title;
    std::vector<Row> rows;
  };

  std::vector<Track> tracks;
  Seconds length{};
  std::unordered_map<const TracedCompile*, PhaseTimes> phases;
};

// It points into the run.
[[nodiscard]] Timeline lay_out(const Snapshot& cache, const Run& run);

// For Perfetto and chrome://tracing.
[[nodiscard]] std::string chrome_trace(const Timeline& timeline);

[[nodiscard]] std::string process_name(const Trace& trace);

// "hit", "miss", "bypass", "failed" or "running"; empty when no cache was asked.
[[nodiscard]] std::string_view outcome_name(const TracedCompile& compile);

}  // namespace kcache
