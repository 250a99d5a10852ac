#include "cli/tuning.hpp"

#include "cache/select.hpp"
#include "cli/interrupt.hpp"
#include "cli/json.hpp"
#include "cli/terminal.hpp"
#include "cure/tune.hpp"
#include "report/cells.hpp"
#include "report/tuning_pages.hpp"

namespace kcache::cli {
namespace {

Json choice_json(const Choice& choice) {
  return {{"name", choice.name},
          {"key", choice.key},
          {"ms", or_null(choice.milliseconds)},
          {"params", choice.parameters},
          {"library", choice.is_library_call},
          {"entry", id_of(choice.entry)},
          {"registers", or_null(choice.registers)},
          {"shared_bytes", or_null(choice.shared_bytes)}};
}

Json table_json(const AutotuneTable& table) {
  return {{"op", table.operation},
          {"inputs", table.inputs},
          {"shapes", table.shapes},
          {"precision", or_null(table.precision)},
          {"entry", table.entry->id},
          {"device", or_null(table.device)},
          {"this_machine", or_null(table.is_for_this_machine)},
          {"tuning_seconds", or_null(table.cost)},
          {"payback_calls", or_null(table.payback_calls())},
          {"choices", array_of(table.choices, choice_json)}};
}

}  // namespace

Exit autotune_command(Context& context, const AutotuneArguments& arguments) {
  if (arguments.wants_csv && (context.wants_json() || !arguments.against.empty()))
    throw Error("--csv goes with neither --json nor --against");
  const std::vector<AutotuneTable> tables = autotune_tables(context.cache(), context.run().get());
  Json json{{"tables", array_of(tables, table_json)}};
  if (arguments.wants_csv) {
    write(autotune_csv(tables));
  } else if (arguments.against.empty()) {
    context.answer(std::move(json), app::autotune_page(tables, arguments.wants_all ? SIZE_MAX : 5));
  } else {
    const SnapshotPtr other = scan({arguments.against});
    const std::vector<AutotuneTable> theirs = autotune_tables(*other);
    const std::vector<WinnerChange> changes = compare_winners(tables, theirs);
    json["winners"] = array_of(changes, [](const WinnerChange& change) -> Json {
      return {{"op", change.here->operation},
              {"inputs", change.here->inputs},
              {"changed", !change.is_same},
              {"before", choice_json(*change.there->winner())},
              {"after", choice_json(*change.here->winner())}};
    });
    const std::vector<ConfigChange> configs = compare_best_configs(context.cache(), *other);
    json["configs"] = array_of(configs, [](const ConfigChange& config) -> Json {
      return {{"entry", config.kernel->id},
              {"name", config.kernel->name},
              {"changed", config.here != config.there},
              {"before", config.there},
              {"after", config.here}};
    });
    context.answer(std::move(json), app::winners_page(changes, configs));
  }
  return Exit::done;
}

Exit tune_command(Context& context, const TuneArguments& arguments) {
  const Interrupt interrupt;
  const TuneResult result =
      tune(context.root(),
           {request_for(arguments.run, context.python()), arguments.run.symbol, arguments.defines,
            arguments.jobs.value_or(usable_cores()), arguments.run.time_limit.value_or(default_time_limit)},
           context.progress("Variant", interrupt.token()));
  context.end_progress();
  std::vector<AutotuneTable> tables;
  if (!result.table_id.empty()) tables = autotune_tables(context.cache());
  std::erase_if(tables, [&](const AutotuneTable& table) {
    return table.entry->key != result.table_id || table.operation != result.operation || table.inputs != result.inputs;
  });

  app::Page page;
  if (!tables.empty()) page = app::autotune_page(tables, SIZE_MAX);
  page.note(fmt::format("Measured {}; the table had {}.", format_count(result.measured, "variant"), result.known));
  for (const Finding& finding : result.findings | std::views::take(3)) app::add_finding(page, finding);
  context.answer({{"tables", array_of(tables, table_json)},
                  {"measured", result.measured},
                  {"known", result.known},
                  {"findings", findings_json(result.findings)}},
                 page);
  return !tables.empty() && tables.front().winner() ? Exit::done : Exit::at_fault;
}

Exit replay_command(Context& context, const ReplayArguments& arguments) {
  const Snapshot& cache = context.cache();
  const Entry& graph = *must(select_entry(cache, arguments.selector));
  const Interrupt interrupt;
  const ReplayResult result =
      replay(cache, graph, arguments.request, Python(context.python()), {.stop = interrupt.token()});
  const auto row_json = [](const Replayed& row) -> Json {
    return {{"setting", row.setting},
            {"compile_seconds", row.compile_time.count()},
            {"run_ms", row.run_milliseconds},
            {"difference", or_null(row.difference)}};
  };
  context.answer({{"id", graph.id},
                  {"compile_seconds", result.findings.empty() ? Json(result.rows.back().compile_time.count()) : Json()},
                  {"settings", array_of(result.rows, row_json)},
                  {"eager_run_ms", result.rows.empty() ? Json() : Json(result.eager_milliseconds)},
                  {"package", result.has_package ? Json(fs::absolute(arguments.request.package).native()) : Json()},
                  {"findings", findings_json(result.findings)}},
                 app::replay_page(arguments.request, result));
  return result.findings.empty() ? Exit::done : Exit::at_fault;
}

Exit options_command(Context& context, const std::string& mode) {
  const Json options = must(inductor_options(Python(context.python()), mode));
  context.answer({{"options", options}}, app::options_page(options));
  return Exit::done;
}

}  // namespace kcache::cli
