#include "cli/compiles.hpp"

#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "diagnose/text_difference.hpp"
#include "report/compile_pages.hpp"
#include "report/diagnosis_pages.hpp"
#include "report/report_file.hpp"
#include "runs/compile_time.hpp"
#include "runs/run_diff.hpp"
#include "sys/shell_words.hpp"
#include "sys/unicode.hpp"

namespace kcache::cli {
namespace {

Json listed_compile_json(const ListedCompile& compile) {
  return {{"id", compile.id},
          {"name", compile.name},
          {"outcome", compile.outcome},
          {"cause", or_null(compile.cause)},
          {"reason", app::compile_reason(compile).text},
          {"failed_guard", or_null(compile.guard.text)},
          {"seconds", compile.phases.total().count()},
          {"pid", compile.trace->pid},
          {"rank", or_null(compile.rank)}};
}

Json guard_json(const MarkedGuard& guard) {
  return {{"text", guard.text},
          {"kind", guard.kind},
          {"file", or_null(guard.line.file)},
          {"line", guard.line.line > 0 ? Json(guard.line.line) : Json()},
          {"failed_before", or_null(guard.failed_before)},
          {"replaces_failed", guard.replaces_failed}};
}

Json steps_json(const CompileDetail& detail, CodeStep::Sort sort) {
  Json steps = Json::array();
  for (const CodeStep& step : detail.steps) {
    if (step.sort != sort) continue;
    steps.push_back({{"op", step.name},
                     {"calls", step.calls},
                     {"backward", step.is_backward},
                     {"entry", id_of(step.entry)},
                     {"lines", lines_json(step.lines)}});
  }
  return steps;
}

Json compile_detail_json(const CompileDetail& detail) {
  const auto stage_json = [](const LinkedText& stage) -> Json {
    return {{"name", stage.name}, {"bytes", stage.text.size()}};
  };
  Json json = listed_compile_json(*detail.compile);
  json["stages"] = array_of(detail.stages, stage_json);
  json["guards"] = array_of(detail.guards, guard_json);
  json["kernels"] = steps_json(detail, CodeStep::Sort::kernel);
  json["library_calls"] = steps_json(detail, CodeStep::Sort::library_call);
  json["fallbacks"] = steps_json(detail, CodeStep::Sort::fallback);
  return json;
}

const std::string& text_of_stage(const CompileDetail& detail, std::string_view name) {
  if (const LinkedText* stage = detail.stage(name)) return stage->text;
  const Strings names(std::from_range, detail.stages | std::views::transform(&LinkedText::name));
  throw Error::format("compile {} has no stage '{}'; it has {}", detail.compile->id, name,
                      names.empty() ? "none" : join(names, ", "));
}

// Bare, so that it can go into a file or a pager.
void answer_with_text(const Context& context, const std::string& stage, const std::string& text) {
  if (context.wants_json())
    context.answer({{"stage", stage}, {"text", text}}, {});
  else
    write(printable(text));
}

void show_list(Context& context, const DiagnosedRun& diagnosed) {
  const RunCounts counts = count_run(*diagnosed.run);
  context.answer({{"compiles", array_of(diagnosed.compiles, listed_compile_json)},
                  {"recompiles", counts.recompiles},
                  {"total_seconds", total_compile_time(*diagnosed.run).count()}},
                 app::compiles_page(diagnosed.compiles));
  if (!diagnosed.compiles.empty())
    context.hint("Next: " + context.command_line("compiles " + diagnosed.compiles.back().id));
}

void show_one(Context& context, const CompileList& all, const CompileDetail& detail, const std::string& stage) {
  if (!stage.empty()) return answer_with_text(context, stage, text_of_stage(detail, stage));
  app::Page page = app::compile_summary(all, *detail.compile);
  page.gap();
  page.append(app::compile_contents(detail, 20));
  page.gap();
  page.append(app::stage_names_page(detail));
  context.answer(compile_detail_json(detail), page);
  if (detail.stages.empty()) return;
  const std::string next = fmt::format("compiles {} --stage {}", detail.compile->id, detail.stages.front().name);
  context.hint("Next: " + context.command_line(next));
}

void show_two(Context& context, const CompileDetail& before, const CompileDetail& after, const std::string& stage) {
  if (!stage.empty())
    return answer_with_text(context, stage,
                            TextDifference(text_of_stage(before, stage), text_of_stage(after, stage)).changes);
  context.answer({{"before", compile_detail_json(before)}, {"after", compile_detail_json(after)}},
                 app::compared_compiles_page(before, after));
  context.hint("With --stage NAME, this prints the lines that differ.");
}

void show_pairs(Context& context, std::span<const CompilePair> pairs) {
  const auto side = [](const ListedCompile* compile) { return compile ? listed_compile_json(*compile) : Json(); };
  const auto pair_json = [&](const CompilePair& pair) -> Json {
    return {{"before", side(pair.first)}, {"after", side(pair.second)}};
  };
  context.answer({{"pairs", array_of(pairs, pair_json)}}, app::compared_runs_page(pairs));
}

DiagnosedRun diagnose_without_patches(Context& context, const RunPtr& run, KeyPartPool& pool) {
  Evidence evidence = context.evidence(run.get(), pool);
  evidence.python.clear();
  return {run, evidence};
}

void compare_with_run(Context& context, const DiagnosedRun& later, const CompilesArguments& arguments,
                      KeyPartPool& pool) {
  const Snapshot& cache = context.cache();
  const RunPtr run = load_named_run(cache, context.run_choice(), arguments.against, &pool);
  const DiagnosedRun earlier = diagnose_without_patches(context, run, pool);
  const std::vector<CompilePair> pairs = pair_compiles(earlier.compiles, later.compiles);
  if (arguments.ids.empty()) return show_pairs(context, pairs);

  const ListedCompile& after = find_compile(later.compiles, arguments.ids.back());
  const ListedCompile* before = arguments.ids.size() == 2
                                    ? &find_compile(earlier.compiles, arguments.ids.front())
                                    : std::ranges::find(pairs, &after, &CompilePair::second)->first;
  if (!before) throw Error::format("the other run has no counterpart of {}; name one of its compiles first", after.id);
  show_two(context, open_compile(cache, earlier.compiles, *before), open_compile(cache, later.compiles, after),
           arguments.stage);
}

}  // namespace

Exit compiles_command(Context& context, const CompilesArguments& arguments) {
  if (arguments.ids.empty() && !arguments.stage.empty()) throw Error("--stage needs a compile, such as 0/0");
  context.ask_about_one_run();
  KeyPartPool pool;
  const RunPtr run = context.run(&pool);
  if (!run)
    throw Error::format("no run was recorded in this cache. Name a --trace, or record one: {}", app::how_to_record);
  const DiagnosedRun diagnosed = diagnose_without_patches(context, run, pool);
  const CompileList& all = diagnosed.compiles;
  const auto open = [&](const std::string& id) { return open_compile(context.cache(), all, find_compile(all, id)); };

  if (!arguments.against.empty())
    compare_with_run(context, diagnosed, arguments, pool);
  else if (arguments.ids.empty())
    show_list(context, diagnosed);
  else if (arguments.ids.size() == 1)
    show_one(context, all, open(arguments.ids.front()), arguments.stage);
  else
    show_two(context, open(arguments.ids.front()), open(arguments.ids.back()), arguments.stage);
  return Exit::done;
}

Exit report_command(Context& context, const fs::path& file) {
  context.ask_about_one_run();
  KeyPartPool pool;
  const RunPtr run = context.run(&pool);
  const DiagnosedRun diagnosed(run, context.evidence(run.get(), pool));
  const app::Page page = app::write_report(file, context.cache(), diagnosed);
  context.answer({{"path", fs::absolute(file).native()}}, page);
  return Exit::done;
}

}  // namespace kcache::cli
