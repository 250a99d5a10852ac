#include "cli/history.hpp"

#include <ranges>
#include <thread>

#include "cache/select.hpp"
#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "cli/junit.hpp"
#include "cli/terminal.hpp"
#include "findings/wording.hpp"
#include "report/history_pages.hpp"
#include "runs/record.hpp"
#include "runs/timeline.hpp"
#include "sys/directory.hpp"
#include "sys/unicode.hpp"

namespace kcache::cli {
namespace {

Json lookups_json(const LookupCounts& counts) {
  return {{"hit", counts.hits}, {"miss", counts.misses}, {"bypass", counts.bypasses}};
}

Json time_json(const Snapshot& cache, const TimeReport& report, const Run* run) {
  const auto item_json = [](const TimeReport::Item& item) -> Json {
    return {
        {"name", item.name}, {"seconds", item.time.count()}, {"compiles", item.count}, {"entry", id_of(item.entry)}};
  };
  Json json{{"run", run ? Json(run->id) : Json()},
            {"basis", time_basis_names.at(std::to_underlying(report.basis))},
            {"total_seconds", report.total.count()},
            {"phases", array_of(report.phases,
                                [](const TimeReport::Item& item) -> Json {
                                  return {{"name", item.name}, {"seconds", item.time.count()}};
                                })},
            {"functions", array_of(report.functions, item_json)},
            {"kernels", array_of(report.kernels, item_json)},
            {"findings", findings_json(report.findings)}};
  if (!run || report.basis != TimeReport::Basis::trace) return json;

  json["fx_graph_cache"] = lookups_json(report.counts.graph);
  json["aot_autograd_cache"] = lookups_json(report.counts.autograd);
  json["saved_seconds"] = report.counts.saved.count();
  json["first_call_tuning_seconds"] = report.counts.first_call_tuning.count();
  json["processes"] = array_of(report.processes, [](const TimeReport::Process& process) -> Json {
    return {{"pid", process.trace->pid},
            {"rank", or_null(process.trace->rank)},
            {"seconds", process.phases.total().count()},
            {"start_up_seconds", process.phases.start_up().count()}};
  });
  json["compiles"] = array_of(run->compiles(), [&](const Run::Compile& item) -> Json {
    const TracedCompile& compile = *item.compile;
    return {{"id", compile.id},
            {"function", or_null(compile.function().function)},
            {"name", compile_name(compile)},
            {"pid", item.trace->pid},
            {"rank", or_null(item.trace->rank)},
            {"started", compile.start.count()},
            {"seconds", compile.length().count()},
            {"failed", compile.has_failed()},
            {"outcome", or_null(std::string(outcome_name(compile)))},
            {"entry", id_of(entry_of(cache, compile))}};
  });
  return json;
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
  return {{"compiles", array_of(work.compiles, compile)}, {"locks", array_of(work.locks, lock)}};
}

// What a pipe's reader is told about: the ages change all the time.
std::set<std::string> live_keys(const LiveWork& work) {
  std::set<std::string> keys;
  for (const LiveCompile& compile : work.compiles) keys.insert(fmt::format("{} {}", compile.key, compile.compiler.pid));
  for (const LiveLock& lock : work.locks) keys.insert(fmt::format("{} {}", lock.key, lock.is_awaited));
  return keys;
}

}  // namespace

Exit record_command(Context& context, const Strings& command) {
  KeyPartPool pool;
  const Recorded recorded = record({command, context.root(), !context.is_default_root()}, &pool);
  std::vector<Finding> findings;
  if (is_folder(context.root())) findings.append_range(explain_run(context.cache(), recorded.run, pool));
  TerminalStyle style = TerminalStyle::of(stderr);
  style.width.reset();
  write(render(app::record_summary(recorded.run, findings), style), stderr);
  return static_cast<Exit>(recorded.exit_status);
}

Exit runs_command(Context& context) {
  const std::vector<RunSummary> runs = list_runs(context.cache(), context.run_choice().trace);
  const auto run_json = [](const RunSummary& run) -> Json {
    return {{"id", run.id},
            {"started", unix_seconds(run.started)},
            {"compile_seconds", or_null(run.compile_time)},
            {"command", run.is_recorded ? Json(run.title) : Json()},
            {"exit_status", or_null(run.exit_status)}};
  };
  context.answer({{"runs", array_of(runs, run_json)}}, app::runs_page(runs));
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
    const LiveWork work = look_at_processes(cache->root);
    const bool has_changed = std::exchange(shown, live_keys(work)) != live_keys(work);
    const auto is_new = [&](const LiveLock& lock) { return !entry_with_key(*cache, lock.key); };
    if (has_changed && std::ranges::any_of(work.locks, is_new)) cache = scan({context.root()});
    const std::string text = render(app::live_page(*cache, work), style);
    if (style.width)
      write(fmt::format("\x1b[H\x1b[J{}  (Ctrl-C ends)\n\n{}", printable_line(context.root().native()), text));
    else if (has_changed)
      write(text + "\n");
    std::fflush(stdout);
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
  }
  return Exit::done;
}

Exit time_command(Context& context, const fs::path& chrome_file) {
  const Snapshot& cache = context.cache();
  const RunPtr run = context.run();
  if (!chrome_file.empty()) {
    if (!run) throw Error("--chrome needs a run: record one, or name a --trace");
    must(write_file(chrome_file, chrome_trace(lay_out(cache, *run))));
  }
  const TimeReport report = report_time(cache, run.get());
  context.answer(time_json(cache, report, run.get()), app::time_page(report, run.get()));
  context.hint("Next: " + context.command_line("why"));
  return Exit::done;
}

Exit why_command(Context& context, const WhyArguments& arguments) {
  context.must_read("");
  const Snapshot& cache = context.cache();
  const SnapshotPtr against = arguments.against.empty() ? nullptr : scan({.root = arguments.against, .must_read = ""});
  KeyPartPool pool;
  // Against another cache, the question is about this cache, unless a run is named.
  const RunPtr run = against && context.run_choice().empty() ? nullptr : context.run(&pool);
  if (arguments.selector.empty()) {
    const std::vector<Finding> findings =
        run ? explain_run(cache, *run, pool, against.get()) : explain_cache(cache, against.get());
    app::Page page;
    if (run) page.note(run->title());
    if (against && !run && findings.empty())
      page.paragraph({"No graph of this cache is known to miss in the other."});
    else
      page.append(app::why_page(cache, run.get(), findings));
    context.answer({{"run", run ? Json(run->id) : Json()}, {"findings", findings_json(findings)}}, page);
    return Exit::done;
  }

  const Snapshot& store = against ? *against : cache;
  const Entry* other = arguments.other.empty() ? nullptr : must(select_entry(store, arguments.other));
  const Comparison comparison =
      must(compare_graphs(cache, *must(select_entry(cache, arguments.selector)), store, other, run.get(), pool));
  const auto change_json = [](const Change& change) -> Json {
    return {{"name", change.name},
            {"before", change.before},
            {"after", change.after},
            {"subject", change.subject},
            {"alike", change.alike}};
  };
  context.answer({{"id", comparison.graph->id},
                  {"other", id_of(comparison.other)},
                  {"changes", array_of(comparison.changes, change_json)}},
                 app::comparison_page(comparison));
  return Exit::done;
}

Exit check_command(Context& context, const CheckArguments& arguments) {
  const RunPtr found = context.run();
  const Run& run = found ? *found : Run();
  const std::vector<GateCheck> checks = check_run(run, arguments.rules, context.cache_to_name());
  std::vector<Finding> findings;
  std::vector<TestCase> cases;
  for (const GateCheck& check : checks) {
    findings.append_range(check.findings);
    TestCase& test = cases.emplace_back(std::string(check.name),
                                        check.findings.empty() ? TestCase::Outcome::passed : TestCase::Outcome::failed,
                                        check.detail);
    for (const Finding& finding : check.findings)
      test.body +=
          fmt::format("{}\n{}\n{}\n", message_of(finding), join(finding.evidence, "\n"), remedy_with_fixes(finding));
  }
  if (!arguments.junit.empty()) must(write_file(arguments.junit, junit_report("kcache check", cases)));
  const auto check_json = [](const GateCheck& check) -> Json {
    return {{"id", check.name}, {"status", check.findings.empty() ? "pass" : "fail"}, {"detail", check.detail}};
  };
  context.answer(
      {{"run", or_null(run.id)}, {"checks", array_of(checks, check_json)}, {"findings", findings_json(findings)}},
      found ? app::gate_page(run, checks) : app::runs_page({}));
  return findings.empty() ? Exit::done : Exit::at_fault;
}

}  // namespace kcache::cli
