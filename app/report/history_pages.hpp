// Runs, where their time went, and why.
#pragma once

#include "diagnose/comparison.hpp"
#include "diagnose/gate.hpp"
#include "diagnose/why.hpp"
#include "report/page.hpp"
#include "runs/compile_time.hpp"

namespace kcache::app {

inline constexpr std::string_view how_to_record = "kcache record -- python train.py";

// "42 s in 9 compiles: 2 hits, 7 misses · 3 recompiles"
[[nodiscard]] Line run_headline(Seconds total, const RunCounts& counts);
[[nodiscard]] Line time_headline(const TimeReport& report);
[[nodiscard]] Table phases_table(const TimeReport& report);
[[nodiscard]] Table slowest_table(std::string_view title, std::span<const TimeReport::Item> items, size_t limit);
[[nodiscard]] Page time_page(const TimeReport& report, const Run* run);

// `run` may be null.
[[nodiscard]] Page why_page(const Snapshot& cache, const Run* run, std::span<const Finding> findings,
                            size_t limit = 20);
[[nodiscard]] Page comparison_page(const Comparison& comparison);
[[nodiscard]] Page compile_page(const Snapshot& cache, const TracedCompile& compile, const PhaseTimes& phases);

[[nodiscard]] Page gate_page(const Run& run, std::span<const GateCheck> checks);

}  // namespace kcache::app
