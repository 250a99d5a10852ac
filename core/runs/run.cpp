#include "runs/run.hpp"

#include <algorithm>
#include <ranges>

#include "sys/parallel.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

bool is_log_name(std::string_view name) {
  return name.starts_with(trace_log_prefix) || name.ends_with(".log") || name.ends_with(".log.gz");
}

std::string log_id(const fs::path& log) {
  const std::string name = replace_all(log.filename().native(), trace_log_prefix, "");
  return name.substr(0, name.find(".log"));
}

Seconds first_moment(const Trace& trace) {
  if (!trace.compiles.empty()) return trace.compiles.front().start;
  return trace.spans.empty() ? Seconds(0) : trace.spans.front().start;
}

struct Recording {
  const Entry* entry;
  Journal journal;
};

// Oldest first.
std::vector<Recording> recordings(const Snapshot& cache) {
  std::vector<Recording> found;
  for (const Entry& entry : cache.entries) {
    const File* file = is_recording(entry) ? entry.file_ending(".jsonl") : nullptr;
    if (file) found.push_back({&entry, Journal::read(cache.text_of(*file))});
  }
  std::ranges::sort(found, {}, [](const Recording& recording) { return recording.journal.started; });
  return found;
}

Run read_recording(const Snapshot& cache, const Recording& recording, KeyPartPool* pool, const Monitor& monitor) {
  std::vector<fs::path> logs;
  for (const File& file : recording.entry->files) {
    // For an instant, a log lies beside its packed copy.
    if (is_log_name(file.name()) && !recording.entry->file_ending(file.path + ".gz"))
      logs.push_back(cache.path_of(file));
  }
  return read_run(recording.entry->id, recording.journal, logs, pool, monitor);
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

Run run_of_one_log(Trace trace) {
  Run run{.id = log_id(trace.file), .started = moment_at(first_moment(trace))};
  run.traces.push_back(std::move(trace));
  return run;
}

}  // namespace

std::optional<Seconds> Run::compile_time() const {
  if (traces.empty()) return std::nullopt;
  Seconds total{};
  for (const auto [trace, compile] : compiles()) total += compile->is_in_total ? compile->length() : Seconds(0);
  return total;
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

std::vector<fs::path> find_logs(const fs::path& trace) {
  if (!fs::exists(trace)) throw Error::format("there is no trace at {}", trace.native());
  if (!is_folder(trace)) return {trace};
  std::mutex mutex;
  std::vector<fs::path> logs;
  must(Folder::open(trace)).walk({}, [&](const Listing& listing) {
    const std::scoped_lock lock(mutex);
    for (const File& file : listing.files) {
      if (is_log_name(file.name())) logs.push_back(trace / file.path);
    }
  });
  // Beside logs that still have PyTorch's names, the others are the job's own.
  const auto is_renamed = [](const fs::path& log) { return !log.filename().native().starts_with(trace_log_prefix); };
  if (!std::ranges::all_of(logs, is_renamed)) std::erase_if(logs, is_renamed);
  std::ranges::sort(logs);
  return logs;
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
  const auto compiles = run.compiles();
  run.started =
      run.journal ? run.journal->started : moment_at(compiles.empty() ? Seconds(0) : compiles[0].compile->start);
  return run;
}

RunPtr load_run(const Snapshot& cache, const RunChoice& choice, KeyPartPool* pool, const Monitor& monitor) {
  std::vector<Recording> recorded = recordings(cache);
  Strings ids;
  const auto is_chosen = [&](const Recording& recording) { return recording.entry->id == choice.id; };
  if (!choice.trace.empty() && std::ranges::none_of(recorded, is_chosen)) {
    Run all = read_logs(choice.trace, pool, monitor);
    if (choice.id.empty()) return std::make_shared<Run>(std::move(all));
    for (const Trace& trace : all.traces) ids.push_back(log_id(trace.file));
    return std::make_shared<Run>(run_of_one_log(std::move(all.traces[choose_run(ids, choice.id)])));
  }
  if (recorded.empty() && choice.empty()) return nullptr;
  for (const Recording& recording : recorded) ids.push_back(recording.entry->id);
  const size_t chosen = choose_run(ids, choice.id.empty() ? "last" : choice.id);
  return std::make_shared<Run>(read_recording(cache, recorded[chosen], pool, monitor));
}

std::vector<RunSummary> list_runs(const Snapshot& cache, const fs::path& trace, const Monitor& monitor) {
  std::vector<RunSummary> runs;
  for (const Recording& recording : recordings(cache)) {
    const Journal& journal = recording.journal;
    RunSummary& run = runs.emplace_back(recording.entry->id, join_words(journal.command), journal.started);
    run.is_recorded = true;
    if (journal.end) run.exit_status = journal.end->exit_status;
    run.compile_time =
        journal.end ? journal.end->compile_time : read_recording(cache, recording, nullptr, monitor).compile_time();
  }
  for (Trace& log : trace.empty() ? std::vector<Trace>() : read_logs(trace, nullptr, monitor).traces) {
    const std::string title =
        log.rank ? fmt::format("trace of rank {}", *log.rank) : fmt::format("trace of process {}", log.pid);
    const Run run = run_of_one_log(std::move(log));
    runs.push_back({run.id, title, run.started, run.compile_time()});
  }
  std::ranges::stable_sort(runs, {}, &RunSummary::started);
  return runs;
}

std::vector<EntryIndex> touched_entries(const Snapshot& cache, const Run& run) {
  std::set<std::string_view> keys;
  for (const auto [trace, compile] : run.compiles()) {
    keys.insert_range(compile->wrapper_keys);
    for (const CacheLookup& lookup : compile->lookups) keys.insert(lookup.key);
  }
  if (run.journal) {
    keys.insert(run.id);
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

std::string compile_name(const TracedCompile& compile) {
  if (compile.pass == TracedCompile::Pass::ahead_of_time) return "ahead-of-time build";
  const Frame frame = compile.function();
  const auto [function, resumed_after] = parse_function_name(frame.function);
  return graph_name(function.empty() ? "graph " + compile.id : std::string(function), resumed_after,
                    compile.pass == TracedCompile::Pass::backward);
}

}  // namespace kcache
