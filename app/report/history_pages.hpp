// Where the time of a run went, and how two keys differ.
#pragma once

#include "diagnose/comparison.hpp"
#include "report/diagnosis_pages.hpp"
#include "runs/compile_time.hpp"

namespace kcache::app {

// "42 s in 9 compiles: 2 hits, 7 misses · 3 recompiles"
[[nodiscard]] Line run_headline(Seconds total, const RunCounts& counts);
[[nodiscard]] Line time_headline(const TimeReport& report);
[[nodiscard]] Table phases_table(const TimeReport& report);
[[nodiscard]] Table slowest_table(std::string_view title, std::span<const TimeReport::Item> items, size_t limit);
[[nodiscard]] Page time_page(const TimeReport& report, std::span<const Finding> findings);

[[nodiscard]] Page comparison_page(const Comparison& comparison);
[[nodiscard]] Page compile_page(const Snapshot& cache, const TracedCompile& compile, const PhaseTimes& phases);

}  // namespace kcache::app
