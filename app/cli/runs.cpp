#include "cli/runs.hpp"

#include <iostream>
#include <thread>

#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "report/run_pages.hpp"
#include "runs/compile_time.hpp"
#include "sys/unicode.hpp"

namespace kcache::cli {
namespace {

Json run_json(const RunSummary& run) {
  return {{"id", run.id},
          {"name", or_null(run.name)},
          {"started", unix_seconds(run.started)},
          {"compile_seconds", or_null(run.compile_time)},
          {"command", run.is_recorded ? Json(run.title) : Json()},
          {"running", run.is_running},
          {"exit_status", or_null(run.exit_status)},
          {"signal", run.signal == 0 ? Json() : Json(run.signal)},
          {"hosts", run.hosts},
          {"commit", or_null(run.commit)},
          {"scheduler_job", or_null(run.scheduler_job)},
          {"python", or_null(run.python_version)},
          {"pytorch", or_null(run.pytorch_version)}};
}

Json compared_run_json(const Run& run) {
  const RunCounts counts = count_run(run);
  Json json = run_json(summary_of(run));
  json["compiles"] = counts.compiles;
  json["hits"] = counts.graph.hits;
  json["misses"] = counts.graph.misses;
  return json;
}

Json run_change_json(const RunChange& change) {
  return {{"kind", run_change_names.at(std::to_underlying(change.sort))},
          {"name", change.name},
          {"before", or_null(change.before)},
          {"after", or_null(change.after)},
          {"model_file", or_null(change.place.file)},
          {"model_line", change.place.file.empty() ? Json() : Json(change.place.line)}};
}

Json live_function_json(const LiveFunction& function) {
  return {{"name", function.name},
          {"model_file", or_null(function.place.file)},
          {"model_line", function.place.file.empty() ? Json() : Json(function.place.line)},
          {"phase", name_of(function.phase)},
          {"seconds", function.age.count()},
          {"pid", function.pid},
          {"rank", or_null(function.rank)}};
}

Json live_json(const LiveWork& work) {
  const auto process = [](const LiveProcess& live) -> Json { return {{"pid", live.pid}, {"command", live.command}}; };
  const auto compile = [&](const LiveCompile& live) -> Json {
    return {{"entry", or_null(live.key)},
            {"seconds", live.age.count()},
            {"compiler", process(live.compiler)},
            {"owner", process(live.owner)}};
  };
  const auto lock = [&](const LiveLock& live) -> Json {
    return {{"entry", live.key},
            {"holder", process(live.holder)},
            {"awaited", live.is_awaited},
            {"likely_waiters", array_of(live.likely_waiters, process)}};
  };
  return {{"functions", array_of(work.functions, live_function_json)},
          {"compiles", array_of(work.compiles, compile)},
          {"locks", array_of(work.locks, lock)}};
}

// What a pipe's reader is told about: the ages change all the time.
std::set<std::string> live_keys(const LiveWork& work) {
  std::set<std::string> keys;
  for (const LiveFunction& function : work.functions)
    keys.insert(fmt::format("{} {} {}", function.name, function.pid, name_of(function.phase)));
  for (const LiveCompile& compile : work.compiles) keys.insert(fmt::format("{} {}", compile.key, compile.compiler.pid));
  for (const LiveLock& lock : work.locks) keys.insert(fmt::format("{} {}", lock.key, lock.is_awaited));
  return keys;
}

void tell_after_job(const app::Page& page) {
  TerminalStyle style = TerminalStyle::of(stderr);
  style.width.reset();
  write(render(page, style), stderr);
}

void summarise(const Context& context, const Recorded& recorded, KeyPartPool& pool) {
  std::vector<Finding> findings;
  if (recorded.run) {
    const bool has_cache = is_folder(recorded.cache) || !recorded.scratch;
    const SnapshotPtr cache = scan({.root = has_cache ? recorded.cache : recorded.scratch->path(),
                                    .source_root = context.source_root(),
                                    .skims_old_recordings = true});
    findings = diagnose({.cache = *cache, .pool = pool, .run = &*recorded.run, .python = context.python()});
  }
  const bool is_found_by_default = context.is_default_root() && recorded.cache == context.root();
  tell_after_job(app::record_summary(recorded, findings, is_found_by_default ? fs::path() : recorded.cache));
}

JobEnding record_and_summarise(const Context& context, const RecordRequest& request) {
  KeyPartPool pool;
  std::optional<Foreground> foreground(std::in_place);
  const Recorded recorded = record(request, *foreground, &pool);
  keep_ending(recorded.ending);
  foreground.reset();  // Ctrl-C may cut the summary short, but not the recording.
  try {
    summarise(context, recorded, pool);
  } catch (const std::exception& error) {
    write(fmt::format("kcache: There is no summary: {}\n", printable(error.what())), stderr);
  }
  return recorded.ending;
}

// For the Python package: a line of JSON says where the recorder is, and an exit status on standard input ends it.
Exit record_caller(const Context& context, const RecordRequest& request) {
  const Recorded recorded = record_attached(request, [](const fs::path& hook) {
    print_json({{"hook", hook.native()}});
    std::fflush(stdout);
    int status = 0;
    if (!(std::cin >> status)) std::_Exit(1);  // The caller has died, and a recording with no end says so.
    return status;
  });
  if (!recorded.run || !recorded.why_not_kept.empty())
    throw Error::format("the recording was not kept: {}", recorded.why_not_kept);
  context.answer({{"run", recorded.run->id}, {"cache", recorded.cache.native()}}, {});
  return Exit::done;
}

}  // namespace

Exit record_command(Context& context, const RecordArguments& arguments) {
  if (arguments.name == "last") throw Error("--name cannot be 'last', which stands for the latest run");
  RecordRequest request{arguments.command, context.root(), !context.is_default_root(), arguments.name};
  request.is_cold = arguments.is_cold;
  if (arguments.is_attached) return record_caller(context, request);
  end_as(record_and_summarise(context, request));
}

Exit runs_command(Context& context) {
  const RunChoice& choice = context.run_choice();
  const std::vector<RunSummary> runs = choice.id.empty() ? list_runs(context.cache(), choice.trace)
                                                         : std::vector{summary_of(*load_run(context.cache(), choice))};
  context.answer({{"runs", array_of(runs, run_json)}}, app::runs_page(runs));
  return Exit::done;
}

Exit diff_command(Context& context, const Strings& named) {
  const RunDiff diff = compare_runs(context.cache(), context.run_choice(), named);
  context.answer({{"before", compared_run_json(*diff.before)},
                  {"after", compared_run_json(*diff.after)},
                  {"changes", array_of(diff.changes, run_change_json)},
                  {"not_compared", diff.unknown}},
                 app::diff_page(diff));
  return Exit::done;
}

Exit watch_command(Context& context, const bool& is_once) {
  if (is_once || context.wants_json()) {
    const LiveWork work = look_at_processes(context.cache().root);
    context.answer(live_json(work), app::live_page(context.cache(), work));
    return Exit::done;
  }
  const TerminalStyle style = TerminalStyle::of(stdout);
  const Interrupt interrupt;
  SnapshotPtr cache = scan({context.root()});
  std::optional<std::set<std::string>> shown;
  while (!interrupt.token().stop_requested() && !std::ferror(stdout)) {
    const Moment start = now();
    const LiveWork work = look_at_processes(cache->root);
    const Seconds look_time = now() - start;  // Large traces take a while, and the job needs its cores.
    const bool has_changed = std::exchange(shown, live_keys(work)) != live_keys(work);
    const auto is_new = [&](const LiveLock& lock) { return !entry_with_key(*cache, lock.key); };
    if (has_changed && std::ranges::any_of(work.locks, is_new)) cache = scan({context.root()});
    const std::string text = render(app::live_page(*cache, work), style);
    if (style.width)
      write(fmt::format("\x1b[H\x1b[J{}  (Ctrl-C ends)\n\n{}", printable_line(context.root().native()), text));
    else if (has_changed)
      write(text + "\n");
    std::fflush(stdout);
    std::this_thread::sleep_for(std::clamp(2 * look_time, Seconds(0.3), Seconds(2)));
  }
  return Exit::done;
}

}  // namespace kcache::cli
