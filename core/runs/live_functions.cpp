#include "runs/live_functions.hpp"

#include <algorithm>
#include <limits>

#include "host/origin.hpp"
#include "host/usage.hpp"
#include "runs/gaps.hpp"
#include "runs/recordings.hpp"
#include "sys/lock.hpp"
#include "sys/process_table.hpp"

namespace kcache {
namespace {

Strings all_names_in(const fs::path& folder) { return names_in(folder, std::numeric_limits<size_t>::max()); }

bool compiles_elsewhere(const Journal& journal, const fs::path& root) {
  const auto is_here = [&](const std::string& folder) { return is_recorders_cache(folder, journal.kept_in, root); };
  return !journal.cache_folders.empty() && std::ranges::none_of(journal.cache_folders, is_here);
}

// A process that was killed leaves a compile open in its trace, while its job may go on.
bool has_writer_died(const Journal& journal, const fs::path& log) {
  const auto is_of_log = [&](const TraceNote& note) { return is_same_log(note.path, log.native()); };
  const auto note = std::ranges::find_if(journal.traces, is_of_log);
  if (note == journal.traces.end()) return false;
  const auto process = std::ranges::find(journal.processes, note->pid, &ProcessRecord::pid);
  return process != journal.processes.end() && process->host == host_name() && !is_alive(note->pid);
}

// By their names, since a log may be found both ways.
using LiveLogs = std::map<std::string, fs::path>;

void add_recorded_logs(const Store& root, LiveLogs& live) {
  for (const std::string& name : all_names_in(root.path() / "kcache")) {
    const std::string path = "kcache/" + name;
    if (!name.ends_with(".jsonl") || !is_locked(root, path)) continue;
    const Journal journal = Journal::read(root.read(path).value_or(""));
    if (journal.end || compiles_elsewhere(journal, root.path())) continue;
    const fs::path folder = (root.path() / path).replace_extension();
    std::vector<fs::path> logs;
    for (const std::string& log : all_names_in(folder)) logs.push_back(folder / log);
    for (const fs::path& log : with_noted_logs(logs, journal)) {
      if (is_file(log) && !has_writer_died(journal, log)) live.emplace(log.filename(), log);
    }
  }
}

void add_open_logs(const Store& root, LiveLogs& live) {
  const auto is_trace_log = [](std::string_view path) { return file_name(path).starts_with(trace_log_prefix); };
  for (const pid_t pid : process_ids()) {
    if (!has_as_cache(pid, root.path())) continue;
    for (const OpenFile& log : files_open_in(pid, is_trace_log)) {
      // A recorded job's own cache is known only to its journal.
      const bool is_recorded = is_run_id(file_name(parent_path(log.path)));
      if (log.is_written && !is_recorded) live.emplace(file_name(log.path), log.way_in);
    }
  }
}

Phase current_phase(const Trace& trace, const TracedCompile& compile) {
  Phase phase = Phase::dynamo;
  for (const TraceSpan& span : trace.spans) {
    const bool is_open = !span.has_ended && span.start >= compile.start && !span.is_on_worker;
    if (is_open) phase = std::max(phase, phase_of_span(span.name).value_or(phase));
  }
  return phase;
}

}  // namespace

std::vector<LiveFunction> live_functions(const Store& root) {
  if (!root.is_folder()) return {};
  LiveLogs logs;
  add_recorded_logs(root, logs);
  add_open_logs(root, logs);

  std::vector<LiveFunction> functions;
  for (const auto& [name, log] : logs) {
    const Trace trace = Trace::read(log).value_or(Trace());
    if (trace.compiles.empty() || trace.compiles.back().has_ended) continue;
    const TracedCompile& compile = trace.compiles.back();
    const Seconds age = std::max(Seconds(now().time_since_epoch()) - compile.start, Seconds(0));
    functions.push_back(
        {trace.pid, trace.rank, compile_name(compile), compile.function(), current_phase(trace, compile), age});
  }
  std::ranges::sort(functions, std::greater(), &LiveFunction::age);
  return functions;
}

}  // namespace kcache
