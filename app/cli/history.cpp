#include "cli/history.hpp"

#include <ranges>

#include "cache/select.hpp"
#include "cli/json.hpp"
#include "cli/junit.hpp"
#include "findings/wording.hpp"
#include "report/history_pages.hpp"
#include "report/run_pages.hpp"
#include "runs/timeline.hpp"
#include "sys/writable_folder.hpp"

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

}  // namespace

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
