#include "runs/gaps.hpp"

#include <algorithm>

namespace kcache {
namespace {

using GapSort = RunGap::Sort;

bool is_noted(const Journal& journal, const Trace& trace) {
  return std::ranges::any_of(journal.traces,
                             [&](const TraceNote& note) { return is_same_log(note.path, trace.file.native()); });
}

// A log that is older than the run was only copied there. Another node's clock may be a little behind.
bool is_from_run(const Journal& journal, const Trace& trace) {
  return moment_at(first_moment(trace)) + std::chrono::seconds(2) >= journal.started;
}

std::set<int> builders_without_trace(const Journal& journal) {
  std::set<int> pids;
  for (const CompileRecord& compile : journal.compiles) {
    if (compile.role == "kernel" && !std::ranges::contains(journal.traces, compile.pid, &TraceNote::pid))
      pids.insert(compile.pid);
  }
  return pids;
}

}  // namespace

bool is_same_log(std::string_view one, std::string_view other) {
  const auto name_of_log = [](std::string_view path) {
    return file_name(path.ends_with(".gz") ? path.substr(0, path.size() - 3) : path);
  };
  return name_of_log(one) == name_of_log(other);
}

bool is_recorders_cache(const fs::path& folder, const fs::path& kept_in, const fs::path& root) {
  const bool lies_within = !kept_in.empty() && (folder / "").native().starts_with((kept_in / "").native());
  std::error_code ignored;
  return lies_within || fs::equivalent(folder, root, ignored);
}

std::vector<RunGap> recording_gaps(const Journal& journal, std::span<const Trace> traces,
                                   std::span<const fs::path> logs) {
  std::vector<RunGap> gaps;
  if (journal.unread_records > 0)
    gaps.push_back({GapSort::unread_records, format_count(journal.unread_records, "record")});
  for (const std::string& path : journal.cut_traces)
    gaps.push_back({GapSort::unreadable_trace, fmt::format("PyTorch could not write all of its trace to {}", path)});

  for (const TraceNote& note : journal.traces) {
    if (std::ranges::none_of(logs, [&](const fs::path& log) { return is_same_log(note.path, log.native()); }))
      gaps.push_back({GapSort::missing_trace, fmt::format("process {}", note.pid)});
  }

  bool has_unclaimed_trace = false;
  for (const Trace& trace : traces) {
    if (is_noted(journal, trace)) continue;
    has_unclaimed_trace = true;
    if (journal.follows_processes() && is_from_run(journal, trace))
      gaps.push_back({GapSort::lost_hook, fmt::format("process {}", trace.pid)});
  }
  if (has_unclaimed_trace || !journal.cut_traces.empty()) return gaps;
  for (const int pid : builders_without_trace(journal))
    gaps.push_back({GapSort::missing_trace, fmt::format("process {}", pid)});
  return gaps;
}

std::vector<RunGap> other_cache_gaps(const Snapshot& cache, const Run& run) {
  if (!run.journal || run.journal->is_cold) return {};
  std::vector<RunGap> gaps;
  for (const std::string& folder : run.journal->cache_folders) {
    if (!is_recorders_cache(folder, run.journal->kept_in, cache.root.path()))
      gaps.push_back({GapSort::other_cache, folder});
  }
  const auto is_elsewhere = [&](const Run::Compile& item) {
    const bool has_result = item.compile->has_ended && !item.compile->wrapper_keys.empty();
    return has_result && !entry_of(cache, *item.compile);
  };
  return !gaps.empty() && std::ranges::any_of(run.compiles(), is_elsewhere) ? gaps : std::vector<RunGap>();
}

}  // namespace kcache
