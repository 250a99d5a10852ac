#include "runs/run.hpp"

#include <algorithm>
#include <ranges>

#include "runs/entrances.hpp"
#include "runs/gaps.hpp"
#include "runs/recordings.hpp"
#include "sys/parallel.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

std::string log_id(const fs::path& log) {
  const std::string name = replace_all(log.filename().native(), trace_log_prefix, "");
  return name.substr(0, name.find(".log"));
}

Run read_logs(const fs::path& trace, KeyPartPool* pool, const Monitor& monitor) {
  const std::vector<fs::path> logs = find_logs(trace);
  if (logs.empty()) throw Error::format("there is no TORCH_TRACE log in {}", trace.native());
  Run run = read_run(logs.size() == 1 ? log_id(logs.front()) : "all", {}, logs, pool, monitor);
  if (run.traces.empty()) throw Error(run.gaps.front().detail);
  return run;
}

// The position of the id that is meant. They are oldest first.
size_t choose_run(const Strings& ids, std::string_view wanted) {
  if (ids.empty()) throw Error("there is no run. Record one with `kcache record -- python ...`, or name a --trace");
  if (wanted == "last") return ids.size() - 1;
  if (const auto same = std::ranges::find(ids, wanted); same != ids.end()) return same - ids.begin();
  const auto fits = [&](const std::string& id) { return id.starts_with(wanted); };
  const Strings fitting(std::from_range, ids | std::views::filter(fits));
  if (fitting.empty()) throw Error::format("there is no run '{}'; `kcache runs` lists them", wanted);
  if (fitting.size() > 1) throw Error::format("'{}' could be the runs {}", wanted, join(fitting, ", "));
  return std::ranges::find_if(ids, fits) - ids.begin();
}

// `journal` has at least the start and the end.
RunSummary summary_of_journal(std::string id, const Journal& journal) {
  RunSummary summary{.id = std::move(id),
                     .title = join_words(journal.command),
                     .started = journal.started,
                     .is_recorded = true,
                     .is_rehearsal = journal.is_rehearsal,
                     .name = journal.name,
                     .commit = journal.commit,
                     .scheduler_job = journal.scheduler_job};
  if (!journal.host.empty()) summary.hosts = {journal.host};
  if (!journal.end) return summary;
  summary.exit_status = journal.end->exit_status;
  summary.signal = journal.end->signal;
  summary.compile_time = journal.end->compile_time;
  summary.python_version = journal.end->python_version;
  summary.pytorch_version = journal.end->pytorch_version;
  return summary;
}

// Traces are read only where a recorder has not lived to add up their times.
RunSummary summary_of_job(const Snapshot& cache, const RecordedJob& job, const Monitor& monitor) {
  Journal outline = job.front().outline;
  outline.end = end_of(job);
  RunSummary summary = summary_of_journal(job.front().entry->id, outline);
  if (!summary.compile_time) summary = summary_of(read_job(cache, job, nullptr, monitor));
  for (const Recording& recording : job) {
    const std::string& host = recording.outline.host;
    summary.is_running |= recording.is_running;
    if (!host.empty() && !std::ranges::contains(summary.hosts, host)) summary.hosts.push_back(host);
  }
  return summary;
}

// The one that started last, unless another has ended since: a test suite encloses the recordings of its tests.
const RecordedJob& last_job(const std::vector<RecordedJob>& jobs) {
  const auto ending = [](const RecordedJob& job) {
    const Journal& outline = job.front().outline;
    return Seconds(outline.started.time_since_epoch()) + (outline.end ? outline.end->wall_time : Seconds(0));
  };
  if (!jobs.back().front().outline.end) return jobs.back();
  return *std::ranges::max_element(jobs | std::views::reverse, {}, ending);
}

Run run_of_one_log(Trace trace) {
  Run run{.id = log_id(trace.file), .started = moment_at(first_moment(trace))};
  run.traces.push_back(std::move(trace));
  return run;
}

}  // namespace

Seconds first_moment(const Trace& trace) {
  if (!trace.compiles.empty()) return trace.compiles.front().start;
  return trace.spans.empty() ? Seconds(0) : trace.spans.front().start;
}

std::optional<Seconds> Run::compile_time() const {
  if (traces.empty()) return std::nullopt;
  Seconds total{};
  for (const auto [trace, compile] : compiles()) total += compile->is_in_total ? compile->length() : Seconds(0);
  return total;
}

std::string Run::python_version() const {
  return journal && !journal->processes.empty() ? journal->processes.front().python_version : "";
}

std::string Run::pytorch_version() const {
  if (journal && !journal->processes.empty()) return journal->processes.front().pytorch_version;
  return traces.empty() ? "" : traces.front().pytorch_version;
}

std::string Run::title() const {
  return journal ? join_words(journal->command) : format_count(traces.size(), "TORCH_TRACE log");
}

std::vector<Run::Compile> Run::compiles() const {
  std::vector<Compile> all;
  for (const Trace& trace : traces) {
    for (const TracedCompile& compile : trace.compiles) all.push_back({&trace, &compile});
  }
  std::ranges::stable_sort(all, {}, [](const Compile& item) { return item.compile->start; });
  return all;
}

Run read_run(std::string id, std::optional<Journal> journal, std::span<const fs::path> logs, KeyPartPool* pool,
             const Monitor& monitor) {
  std::vector<Result<Trace>> traces(logs.size());
  parallel_for(logs.size(), usable_cores(), monitor,
               [&](size_t i) { traces[i] = Trace::read(logs[i], pool, monitor); });
  monitor.throw_if_stopped();

  Run run{.id = std::move(id), .journal = std::move(journal)};
  for (Result<Trace>& trace : traces) {
    if (trace)
      run.traces.push_back(*std::move(trace));
    else
      run.gaps.push_back({RunGap::Sort::unreadable_trace, trace.error().what()});
  }
  std::ranges::stable_sort(run.traces, {}, first_moment);
  if (run.journal) add_entrances(run.traces, *run.journal);
  if (run.journal) run.gaps.append_range(recording_gaps(*run.journal, run.traces, logs));
  const auto compiles = run.compiles();
  run.started =
      run.journal ? run.journal->started : moment_at(compiles.empty() ? Seconds(0) : compiles[0].compile->start);
  return run;
}

RunPtr load_run(const Snapshot& cache, const RunChoice& choice, KeyPartPool* pool, const Monitor& monitor) {
  std::vector<RecordedJob> jobs = recorded_jobs(cache);
  if (choice.skips_rehearsals) std::erase_if(jobs, is_rehearsal);
  const RecordedJob* job = find_job(jobs, choice.id);
  Strings ids;
  if (!choice.trace.empty() && !job) {
    Run all = read_logs(choice.trace, pool, monitor);
    if (choice.id.empty()) return std::make_shared<Run>(std::move(all));
    for (const Trace& trace : all.traces) ids.push_back(log_id(trace.file));
    return std::make_shared<Run>(run_of_one_log(std::move(all.traces[choose_run(ids, choice.id)])));
  }
  if (jobs.empty() && choice.empty()) return nullptr;
  for (const RecordedJob& other : jobs) ids.push_back(other.front().entry->id);
  const bool wants_last = choice.id.empty() || choice.id == "last";
  if (!job && wants_last && !jobs.empty()) job = &last_job(jobs);
  if (!job) job = &jobs[choose_run(ids, choice.id)];
  Run run = read_job(cache, *job, pool, monitor);
  run.gaps.append_range(other_cache_gaps(cache, run));
  return std::make_shared<Run>(std::move(run));
}

RunSummary summary_of(const Run& run) {
  RunSummary summary = run.journal ? summary_of_journal(run.id, *run.journal)
                                   : RunSummary{.id = run.id, .title = run.title(), .started = run.started};
  summary.is_running = run.is_running;
  if (!summary.compile_time) summary.compile_time = run.compile_time();
  summary.python_version = run.python_version();
  summary.pytorch_version = run.pytorch_version();
  return summary;
}

std::vector<RunSummary> list_runs(const Snapshot& cache, const fs::path& trace, const Monitor& monitor) {
  std::vector<RunSummary> runs;
  for (const RecordedJob& job : recorded_jobs(cache)) runs.push_back(summary_of_job(cache, job, monitor));
  for (Trace& log : trace.empty() ? std::vector<Trace>() : read_logs(trace, nullptr, monitor).traces) {
    const std::string title =
        log.rank ? fmt::format("trace of rank {}", *log.rank) : fmt::format("trace of process {}", log.pid);
    runs.push_back(summary_of(run_of_one_log(std::move(log))));
    runs.back().title = title;
  }
  std::ranges::stable_sort(runs, {}, &RunSummary::started);
  return runs;
}

std::set<std::string> compiled_keys(const Run& run) {
  std::set<std::string> keys;
  for (const auto [trace, compile] : run.compiles()) {
    if (!compile->has_ended || compile->has_failed()) continue;
    keys.insert_range(compile->wrapper_keys);
    for (const CacheLookup& lookup : compile->lookups) {
      if (lookup.outcome != CacheLookup::Outcome::bypass && !lookup.key.empty()) keys.insert(lookup.key);
    }
  }
  return keys;
}

std::set<std::string> earlier_keys(const Snapshot& cache, const Run& run) {
  std::set<std::string> keys;
  for (const RecordedJob& job : recorded_jobs(cache)) {
    if (job.front().outline.started >= run.started) break;
    if (job.front().outline.has_own_cache()) continue;
    for (const Recording& recording : job) keys.merge(used_keys(cache, recording));
  }
  return keys;
}

std::vector<EntryIndex> touched_entries(const Snapshot& cache, const Run& run) {
  std::set<std::string_view> keys;
  for (const auto [trace, compile] : run.compiles()) {
    keys.insert_range(compile->wrapper_keys);
    for (const CacheLookup& lookup : compile->lookups) keys.insert(lookup.key);
  }
  if (run.journal) {
    keys.insert(run.id);
    keys.insert_range(run.other_ids);
    keys.insert_range(run.journal->used_keys);
    for (const CompileRecord& record : run.journal->compiles) keys.insert(record.entry);
  }
  std::vector<EntryIndex> named;
  for (const Entry& entry : cache.entries) {
    if (keys.contains(entry.key)) named.push_back(cache.index_of(entry));
  }
  return cache.reached_from(named);
}

const Entry* entry_with_key(const Snapshot& cache, std::string_view key) {
  const auto found = std::ranges::lower_bound(cache.entries, key, {}, &Entry::id);
  return found != cache.entries.end() && found->key == key ? &*found : nullptr;
}

const Entry* entry_of(const Snapshot& cache, const TracedCompile& compile) {
  const CacheLookup* lookup = compile.graph_lookup();
  if (const Entry* graph = lookup ? entry_with_key(cache, lookup->key) : nullptr) return graph;
  return compile.wrapper_keys.empty() ? nullptr : entry_with_key(cache, compile.wrapper_keys.back());
}

}  // namespace kcache
