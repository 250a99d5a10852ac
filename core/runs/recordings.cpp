#include "runs/recordings.hpp"

#include <algorithm>
#include <ranges>

#include "runs/gaps.hpp"
#include "sys/lock.hpp"

namespace kcache {
namespace {

constexpr uint64_t first_record_bytes = 16 << 10;  // As a rule.
constexpr uint64_t last_record_bytes = 512;
constexpr int pid_step = 10'000'000;

const File& journal_file(const Entry& recording) { return *recording.file_ending(".jsonl"); }

Journal read_journal(const Snapshot& cache, const Entry& recording) {
  return Journal::read(cache.text_of(journal_file(recording)));
}

std::string first_and_last_records(const InputFile& file) {
  const std::string head = file.read(0, first_record_bytes);
  const std::string tail = file.read(file.size() - std::min(file.size(), last_record_bytes), last_record_bytes);
  return fmt::format("{}\n{}", head.substr(0, head.find('\n')), text_after(tail, "\n"));
}

Journal read_outline(const Snapshot& cache, const Entry& recording) {
  const auto records = cache.root.open_file(journal_file(recording).path).transform(first_and_last_records);
  Journal journal = Journal::read(records.value_or(""));
  if (journal.action.empty() || !journal.end) journal = read_journal(cache, recording);
  return {.action = journal.action,
          .started = journal.started,
          .command = journal.command,
          .name = journal.name,
          .host = journal.host,
          .folder = journal.folder,
          .commit = journal.commit,
          .scheduler_job = journal.scheduler_job,
          .is_rehearsal = journal.is_rehearsal,
          .is_cold = journal.is_cold,
          .last_heard_from = journal.last_heard_from,
          .end = journal.end};
}

// In seconds, which no time that a journal states can overflow.
Seconds end_time(const Recording& recording) {
  const Journal& journal = recording.outline;
  if (journal.end) return Seconds(journal.started.time_since_epoch()) + journal.end->wall_time;
  return recording.is_running ? Seconds::max() : Seconds(journal.last_heard_from.time_since_epoch());
}

bool is_of_one_job(const Recording& earlier, const Recording& later) {
  const Journal& one = earlier.outline;
  const Journal& other = later.outline;
  if (one.is_rehearsal || other.is_rehearsal) return false;
  if (one.name != other.name || other.started.time_since_epoch() > end_time(earlier)) return false;
  if (!one.scheduler_job.empty() && !other.scheduler_job.empty()) return one.scheduler_job == other.scheduler_job;
  return !one.name.empty();
}

Run read_recording(const Snapshot& cache, const Recording& recording, KeyPartPool* pool, const Monitor& monitor) {
  std::vector<fs::path> logs;
  for (const File& file : recording.entry->files) {
    // For an instant, a log lies beside its packed copy.
    if (!file.path.ends_with(".jsonl") && !recording.entry->file_ending(file.path + ".gz"))
      logs.push_back(cache.path_of(file));
  }
  Journal journal = read_journal(cache, *recording.entry);
  logs = with_noted_logs(std::move(logs), journal);
  Run run = read_run(recording.entry->id, std::move(journal), logs, pool, monitor);
  run.is_running = recording.is_running;
  return run;
}

std::vector<int*> pids_in(Journal& journal, std::vector<Trace>& traces) {
  std::vector<int*> pids;
  const auto add = [&](auto&... lists) {
    (pids.append_range(lists | std::views::transform([](auto& item) { return &item.pid; })), ...);
  };
  add(traces, journal.processes, journal.warnings, journal.exceptions, journal.compiles, journal.calls, journal.traces);
  return pids;
}

void make_distinct(const std::vector<int*>& pids, std::set<int>& taken) {
  std::set<int> own;
  for (int* pid : pids) {
    while (taken.contains(*pid) && *pid < std::numeric_limits<int>::max() - pid_step) *pid += pid_step;
    own.insert(*pid);
  }
  taken.merge(own);
}

void add_records(Journal& all, const Journal& node) {
  all.processes.append_range(node.processes);
  all.warnings.append_range(node.warnings);
  all.exceptions.append_range(node.exceptions);
  all.compiles.append_range(node.compiles);
  all.calls.append_range(node.calls);
  all.used_keys.append_range(node.used_keys);
  all.traces.append_range(node.traces);
  all.cut_traces.append_range(node.cut_traces);
  for (const std::string& folder : node.cache_folders) {
    const bool is_known =
        is_recorders_cache(folder, node.kept_in, {}) || std::ranges::contains(all.cache_folders, folder);
    if (!is_known) all.cache_folders.push_back(folder);
  }
  all.last_heard_from = std::max(all.last_heard_from, node.last_heard_from);
  all.unread_records += node.unread_records;
}

}  // namespace

std::vector<RecordedJob> recorded_jobs(const Snapshot& cache) {
  std::vector<Recording> recordings;
  for (const Entry& entry : cache.entries) {
    if (!is_recording(entry) || !entry.file_ending(".jsonl")) continue;
    const bool is_running = is_locked(cache.root, journal_file(entry).path);  // First, since it may end meanwhile.
    recordings.push_back({&entry, read_outline(cache, entry), is_running});
  }
  std::ranges::stable_sort(recordings, {}, [](const Recording& recording) { return recording.outline.started; });

  std::vector<RecordedJob> jobs;
  for (Recording& recording : recordings) {
    const auto is_fellow = [&](const Recording& earlier) { return is_of_one_job(earlier, recording); };
    const bool may_have_fellows = !recording.outline.name.empty() || !recording.outline.scheduler_job.empty();
    const auto has_fellow = [&](const RecordedJob& one) { return std::ranges::any_of(one, is_fellow); };
    const auto job = may_have_fellows ? std::ranges::find_if(jobs, has_fellow) : jobs.end();
    (job == jobs.end() ? jobs.emplace_back() : *job).push_back(std::move(recording));
  }
  return jobs;
}

const RecordedJob* find_job(const std::vector<RecordedJob>& jobs, std::string_view wanted) {
  const auto is_wanted = [&](const Recording& recording) {
    return recording.entry->id == wanted || recording.outline.name == wanted;
  };
  for (const RecordedJob& job : jobs | std::views::reverse) {
    if (!wanted.empty() && std::ranges::any_of(job, is_wanted)) return &job;
  }
  return nullptr;
}

std::optional<Journal::End> end_of(const RecordedJob& job) {
  RecordedJob by_end = job;
  std::ranges::stable_sort(by_end, {}, end_time);
  Journal::End whole{.compile_time = Seconds(0)};
  bool have_all_ended = true;
  for (const Recording& recording : by_end) {
    const std::optional<Journal::End>& end = recording.outline.end;
    if (!end && recording.is_running) return std::nullopt;
    have_all_ended = have_all_ended && end;
    if (!end) continue;
    if (whole.exit_status == 0) {
      whole.exit_status = end->exit_status;
      whole.signal = end->signal;
    }
    whole.wall_time = (recording.outline.started - job.front().outline.started) + end->wall_time;
    whole.compile_time = whole.compile_time && end->compile_time
                             ? std::optional(*whole.compile_time + *end->compile_time)
                             : std::nullopt;
    if (whole.python_version.empty()) whole.python_version = end->python_version;
    if (whole.pytorch_version.empty()) whole.pytorch_version = end->pytorch_version;
  }
  if (have_all_ended) return whole;
  whole.compile_time.reset();
  return whole.exit_status == 0 ? std::nullopt : std::optional(whole);
}

Run read_job(const Snapshot& cache, const RecordedJob& job, KeyPartPool* pool, const Monitor& monitor) {
  Run run = read_recording(cache, job.front(), pool, monitor);
  if (job.size() == 1 || !run.journal) return run;
  Journal& journal = *run.journal;
  std::set<int> taken_pids;
  make_distinct(pids_in(journal, run.traces), taken_pids);

  for (const Recording& recording : job | std::views::drop(1)) {
    Run node = read_recording(cache, recording, pool, monitor);
    Journal node_journal = std::move(node.journal).value_or(Journal());
    make_distinct(pids_in(node_journal, node.traces), taken_pids);
    add_records(journal, node_journal);
    run.traces.append_range(node.traces | std::views::as_rvalue);
    run.gaps.append_range(node.gaps);
    run.is_running |= node.is_running;
    run.other_ids.push_back(node.id);
  }
  journal.end = end_of(job);
  std::ranges::stable_sort(journal.warnings, {}, &PrintedRecord::time);
  std::ranges::stable_sort(journal.exceptions, {}, &PrintedRecord::time);
  std::ranges::stable_sort(run.traces, {}, first_moment);
  return run;
}

std::set<std::string> used_keys(const Snapshot& cache, const Recording& recording) {
  const std::string text = cache.text_of(journal_file(*recording.entry));
  std::set<std::string> keys;
  for (const std::string_view line : split_lines(text)) {
    if (has_text(line, "\"entries\"")) keys.insert_range(Journal::read(line).used_keys);
  }
  const Journal& outline = recording.outline;
  const bool has_keys_of_traces = outline.follows_processes() && outline.end && outline.end->compile_time;
  if (!has_keys_of_traces && recording.entry->files.size() > 1)
    keys.merge(compiled_keys(read_recording(cache, recording, nullptr, {})));
  return keys;
}

std::vector<fs::path> with_noted_logs(std::vector<fs::path> logs, const Journal& journal) {
  for (const TraceNote& note : journal.traces) {
    const auto is_same = [&](const fs::path& log) { return is_same_log(log.native(), note.path); };
    if (file_name(note.path).starts_with(trace_log_prefix) && std::ranges::none_of(logs, is_same) && is_file(note.path))
      logs.emplace_back(note.path);
  }
  return logs;
}

}  // namespace kcache
