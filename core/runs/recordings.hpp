// Finding a cache's recordings, and reading those of one job as one run.
#pragma once

#include "runs/run.hpp"

namespace kcache {

struct Recording {
  const Entry* entry;
  Journal outline;  // Its start and its end. A cache may have thousands, so the rest is read on demand.
  bool is_running = false;
};

// Recordings that share a name or a scheduler's job, and overlap in time. By start, and never empty.
using RecordedJob = std::vector<Recording>;

// Oldest first.
[[nodiscard]] std::vector<RecordedJob> recorded_jobs(const Snapshot& cache);

// Such a run left nothing in this cache, and says nothing of it.
[[nodiscard]] inline bool is_rehearsal(const RecordedJob& job) { return job.front().outline.is_rehearsal; }

// The latest that has `wanted` as its name, or as the whole id of one of its recordings. Null when there is none.
[[nodiscard]] const RecordedJob* find_job(const std::vector<RecordedJob>& jobs, std::string_view wanted);

// With the status of the node that failed first. Nothing while a node that may yet fail has no end.
[[nodiscard]] std::optional<Journal::End> end_of(const RecordedJob& job);

// A pid that an earlier node has too is raised by ten million, beyond any real one.
[[nodiscard]] Run read_job(const Snapshot& cache, const RecordedJob& job, KeyPartPool* pool, const Monitor& monitor);

[[nodiscard]] std::set<std::string> used_keys(const Snapshot& cache, const Recording& recording);

// `logs`, and those that the journal names and that still lie where the job wrote them.
[[nodiscard]] std::vector<fs::path> with_noted_logs(std::vector<fs::path> logs, const Journal& journal);

}  // namespace kcache
