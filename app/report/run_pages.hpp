// The list of runs, the summary of a recording, two runs side by side, and what is being compiled just now.
#pragma once

#include "report/page.hpp"
#include "runs/record.hpp"
#include "runs/run_diff.hpp"
#include "runs/watch.hpp"

namespace kcache::app {

[[nodiscard]] Page runs_page(std::span<const RunSummary> runs);
[[nodiscard]] Table runs_in_brief(std::span<const RunSummary> runs, std::string_view current_id);  // The latest first.

// `cache_to_name` is empty where kcache finds that cache by itself.
[[nodiscard]] Page record_summary(const Recorded& recorded, std::span<const Finding> findings,
                                  const fs::path& cache_to_name);

[[nodiscard]] Page diff_page(const RunDiff& diff);

// `cache` gives the kernels their names; it may be older than the work.
[[nodiscard]] Page live_page(const Snapshot& cache, const LiveWork& work);

}  // namespace kcache::app
