#include "report/tuning_pages.hpp"

#include <ranges>

#include "report/cells.hpp"

namespace kcache::app {
namespace {

using enum Column::Fit;

// Short, since a table has a column for each.
std::string parameter_title(const std::string& name) {
  return replace_all(replace_all(name, "BLOCK_", ""), "num_", "");
}

std::string winner_text(const AutotuneTable& table) {
  const Strings varied = table.varied_parameters();
  return std::string(trim(table.winner()->name + " " + parameters_text(*table.winner(), &varied)));
}

}  // namespace

Line table_label(const AutotuneTable& table) {
  const Choice* winner = table.winner();
  const Span best = !winner ? Span("failed", Tone::bad)
                            : Span(format_milliseconds(winner->milliseconds.value_or(0)),
                                   winner->is_library_call ? Tone::warn : Tone::good);
  return {{table.operation, Tone::strong}, best, {table.shapes, Tone::dim}};
}

Page verdict_page(const AutotuneTable& table) {
  Page page;
  page.paragraph({{table.operation, Tone::strong},
                  table.shapes,
                  {table.device, Tone::dim},
                  table.is_for_this_machine ? (*table.is_for_this_machine ? Span("(this machine)", Tone::good)
                                                                          : Span("(not this machine)", Tone::warn))
                                            : Span()});
  const Choice* winner = table.winner();
  const Choice* library = table.library_call();
  Line verdict;
  if (!winner)
    verdict.emplace_back("Every choice failed.", Tone::bad);
  else if (library == winner)
    verdict.emplace_back("The library call wins, so tuning gained nothing.", Tone::warn);
  else if (library)
    verdict.emplace_back(fmt::format("The winner is {:.2f}× as fast as the library call.",
                                     library->milliseconds.value_or(0) / winner->milliseconds.value_or(1)),
                         Tone::good);
  if (table.cost) {
    const auto calls = table.payback_calls();
    verdict.emplace_back(fmt::format("Tuning took {}{}.", format_duration(*table.cost),
                                     calls ? ", which pays back after " + format_count(*calls, "call") : ""));
  } else if (library) {
    verdict.emplace_back("A recorded run would show what tuning cost.", Tone::dim);
  }
  if (!verdict.empty()) page.paragraph(std::move(verdict));
  return page;
}

Table choices_table(const AutotuneTable& table, std::span<const Choice> choices) {
  const Strings varied = table.varied_parameters();
  const bool has_builds =
      std::ranges::any_of(table.choices, [](const Choice& choice) { return choice.registers.has_value(); });
  Table result{.columns = {{"Choice", elastic}, {"Time", right}, {}}};
  for (const std::string& name : varied) result.columns.push_back({parameter_title(name), right});
  if (has_builds) result.columns.append_range(std::array<Column, 2>{{{"Regs", right}, {"Shared", right}}});

  const double slowest = std::ranges::max(table.choices, {}, &Choice::milliseconds).milliseconds.value_or(0);
  for (const Choice& choice : choices) {
    const bool wins = table.winner() && choice.key == table.winner()->key;
    Line row{{choice.is_library_call ? choice.name + " (library)" : choice.name, wins ? Tone::good : Tone::plain,
              choice.entry ? name_cell(*choice.entry).link : Link()},
             choice.milliseconds ? Span(format_milliseconds(*choice.milliseconds)) : Span("failed", Tone::bad),
             bar(choice.milliseconds.value_or(0), slowest)};
    for (const std::string& name : varied)
      row.emplace_back(choice.parameters.contains(name) ? parameter_text(choice.parameters[name]) : "");
    if (has_builds) {
      row.emplace_back(choice.registers.transform([](uint32_t count) { return std::to_string(count); }).value_or(""),
                       Tone::dim);
      row.emplace_back(choice.shared_bytes.transform(format_bytes).value_or(""), Tone::dim);
    }
    result.rows.push_back(std::move(row));
  }
  return result;
}

Page autotune_page(std::span<const AutotuneTable> tables, size_t limit) {
  Page page;
  if (tables.empty()) page.paragraph({"This cache has no timing table.", {no_tables_notice, Tone::dim}});
  for (const AutotuneTable& table : tables) {
    std::vector<Choice> shown;
    for (const Choice& choice : table.choices) {
      if (shown.size() < limit || &choice == table.library_call()) shown.push_back(choice);
    }
    page.gap();
    page.append(verdict_page(table));
    if (!shown.empty()) page.table(choices_table(table, shown));
    const auto failed = std::ranges::count(table.choices, std::optional<double>(), &Choice::milliseconds);
    page.note_rest(table.choices.size(), shown.size(),
                   fmt::format("{}; --all lists them", failed > 0 ? fmt::format(" ({} failed)", failed) : ""));
  }
  return page;
}

Page winners_page(std::span<const WinnerChange> changes, std::span<const ConfigChange> configs) {
  Page page;
  const auto changed = static_cast<size_t>(std::ranges::count(changes, false, &WinnerChange::is_same));
  page.paragraph({{fmt::format("Both have timed {}, and the winner changed in {}.",
                               format_count(changes.size(), "problem"), changed),
                   Tone::strong}});
  for (const auto& [here, there, is_same] : changes) {
    if (is_same) continue;
    page.heading(here->operation + " " + here->shapes);
    Table table{.columns = {{}, {.fit = right}, {}, {.fit = elastic}}};
    for (const auto& [label, side] : {std::pair("here", here), {"there", there}})
      table.rows.push_back({{label, Tone::dim},
                            format_milliseconds(side->winner()->milliseconds.value_or(0)),
                            {side->device, Tone::dim},
                            winner_text(*side)});
    page.table(std::move(table));
  }

  const auto differs = [](const ConfigChange& config) { return config.here != config.there; };
  page.gap();
  page.paragraph({{fmt::format("Both have tuned {}, and the settings differ in {}.",
                               format_count(configs.size(), "kernel"), std::ranges::count_if(configs, differs)),
                   Tone::strong}});
  for (const ConfigChange& config : configs | std::views::filter(differs)) {
    page.gap();
    page.paragraph({name_cell(*config.kernel), id_cell(*config.kernel)});
    page.table(fields({{"here", config.here}, {"there", config.there}}));
  }
  return page;
}

Page replay_page(const ReplayRequest& request, const ReplayResult& result) {
  Table table{
      .columns = {{"Setting", elastic}, {"Compile", right}, {"Run", right}, {"Speed", right}, {"Off by", right}}};
  const auto speed = [&](double milliseconds) {
    return fmt::format("{:.2f}×", result.rows.front().run_milliseconds / milliseconds);
  };
  for (const Replayed& row : result.rows) {
    table.rows.push_back({row.setting, format_duration(row.compile_time), format_milliseconds(row.run_milliseconds),
                          speed(row.run_milliseconds),
                          row.difference ? fmt::format("{:.1e}", *row.difference) : "random"});
  }
  Page page;
  if (!result.rows.empty()) {
    table.rows.push_back(
        {"eager", "", format_milliseconds(result.eager_milliseconds), speed(result.eager_milliseconds), ""});
    page.table(std::move(table));
    page.note(
        "Compile times are Inductor's alone. A run is the fastest call on random inputs. Eager is the same graph, "
        "operator by operator; the last column is the largest relative difference from its outputs.");
  }
  if (result.has_package)
    page.paragraph({{"Packaged", Tone::good},
                    request.package.native(),
                    {"It loads and runs. Its arguments are the graph's tensors, weights included.", Tone::dim}});
  for (const Finding& finding : result.findings) add_finding(page, finding);
  return page;
}

Page options_page(const Json& options) {
  Table table{.columns = {{}, {.fit = elastic}}};
  for (const auto& [name, value] : options.items()) table.rows.push_back({name, {parameter_text(value), Tone::dim}});
  Page page;
  page.table(std::move(table));
  if (options.empty()) page.note("This mode sets no option.");
  return page;
}

}  // namespace kcache::app
