#include "cli/history.hpp"

#include <ranges>

#include "cache/select.hpp"
#include "cli/json.hpp"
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
  Json json{{"basis", time_basis_names.at(std::to_underlying(report.basis))},
            {"total_seconds", report.total.count()},
            {"phases", array_of(report.phases,
                                [](const TimeReport::Item& item) -> Json {
                                  return {{"name", item.name}, {"seconds", item.time.count()}};
                                })},
            {"functions", array_of(report.functions, item_json)},
            {"kernels", array_of(report.kernels, item_json)}};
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

void write_first_patch(std::span<const Finding> findings, const Cure* cure, const fs::path& file) {
  if (cure && !cure->patch.empty()) return must(write_file(file, cure->patch));
  for (const Finding& finding : findings) {
    for (const Fix& fix : finding.fixes) {
      if (fix.patch && !fix.measured) return must(write_file(file, *fix.patch));
    }
  }
  throw Error("no finding has a patch. One needs the job's source, in its folder or under --source-root, and a Python");
}

Exit answer_with_diagnosis(Context& context, const Evidence& evidence, const fs::path& patch_file) {
  const std::vector<Finding> findings = diagnose(evidence);
  const Cure* cure = evidence.run ? evidence.run->cure() : nullptr;
  if (!patch_file.empty()) write_first_patch(findings, cure, patch_file);
  app::Page page;
  if (evidence.other && !evidence.run && findings.empty())
    page.paragraph({"The other cache has every graph of this one."});
  else
    page = app::why_page(evidence.cache, evidence.run, findings);
  context.answer({{"findings", findings_json(findings)}, {"cure", cure ? cure_json(*cure) : Json()}}, page);

  const auto has_patch = [](const Finding& finding) { return !finding.fixes.empty() && finding.fixes.front().patch; };
  if (!patch_file.empty()) return Exit::done;
  const std::string apply = context.command_line("why --patch fix.diff") + " && git apply fix.diff";
  if (cure && !cure->patch.empty())
    context.hint("To apply what worked: " + apply);
  else if (!cure && std::ranges::any_of(findings, has_patch))
    context.hint("To try the fixes: kcache fix -- COMMAND. To apply the first untried: " + apply);
  return Exit::done;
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
  KeyPartPool pool;
  Evidence evidence = context.evidence(run.get(), pool);
  evidence.python.clear();  // Patches are for `why`.
  const std::vector<Finding> findings = diagnose_time(evidence);
  Json json = time_json(cache, report, run.get());
  json["findings"] = findings_json(findings);
  context.answer(std::move(json), app::time_page(report, findings));
  context.hint("Next: " + context.command_line("why"));
  return Exit::done;
}

Exit why_command(Context& context, const WhyArguments& arguments) {
  context.ask_about_one_run();
  const Snapshot& cache = context.cache();
  const SnapshotPtr against = arguments.against.empty() ? nullptr : scan({.root = arguments.against, .must_read = ""});
  KeyPartPool pool;
  // Against another cache, the question is about this cache, unless a run is named.
  const RunPtr run = against && context.run_choice().empty() ? nullptr : context.run(&pool);
  if (arguments.selector.empty()) {
    Evidence evidence = context.evidence(run.get(), pool);
    evidence.other = against.get();
    evidence.logs.assign(arguments.logs.begin(), arguments.logs.end());
    return answer_with_diagnosis(context, evidence, arguments.patch);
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

}  // namespace kcache::cli
