// What a recording lacks, told by holding its journal against its traces and its cache.
#pragma once

#include "runs/run.hpp"

namespace kcache {

// `logs` are all that were found, those that could not be read too.
[[nodiscard]] std::vector<RunGap> recording_gaps(const Journal& journal, std::span<const Trace> traces,
                                                 std::span<const fs::path> logs);

[[nodiscard]] std::vector<RunGap> other_cache_gaps(const Snapshot& cache, const Run& run);

// Whether two paths are of one log, which keeps its name when it is packed.
[[nodiscard]] bool is_same_log(std::string_view one, std::string_view other);

// Whether a job's cache lies at or below the one that its journal was `kept_in`, or is `root`, where that is now.
[[nodiscard]] bool is_recorders_cache(const fs::path& folder, const fs::path& kept_in, const fs::path& root);

}  // namespace kcache
