#include "session/autotune_state.hpp"

#include <cmath>
#include <ranges>

#include "report/tuning_pages.hpp"

namespace kcache::app {

void AutotuneState::show(AnalysisPtr analysis) {
  const auto identity = [](const AutotuneTable& table) { return table.entry->id + table.operation + table.inputs; };
  const std::string before = tables().empty() ? "" : identity(table());
  analysis_ = std::move(analysis);
  const auto same = std::ranges::find(tables(), before, identity);
  choose(same == tables().end() ? 0 : same - tables().begin());
}

void AutotuneState::choose(size_t position) {
  chosen_ = tables().empty() ? 0 : std::min(position, tables().size() - 1);
  if (tables().empty()) return;
  if (std::exchange(parameters_, table().varied_parameters()) != table().varied_parameters()) {
    sort_column_ = time_column;
    is_reversed_ = false;
  }
  if (!std::ranges::contains(parameters_, plotted_)) plotted_ = parameters_.empty() ? "" : parameters_.front();
  verdict_ = verdict_page(table());
  make_rows();
}

bool AutotuneState::choose_table_with(const Entry& entry) {
  const auto found = std::ranges::find_if(tables(), [&](const AutotuneTable& table) {
    return table.entry->id == entry.id || std::ranges::any_of(table.choices, [&](const Choice& choice) {
             return choice.entry && choice.entry->id == entry.id;
           });
  });
  if (found != tables().end()) choose(found - tables().begin());
  return found != tables().end();
}

void AutotuneState::sort_by(size_t column) {
  if (column == time_column + 1) column = time_column;  // The bar.
  is_reversed_ = std::exchange(sort_column_, column) == column && !is_reversed_;
  make_rows();
}

void AutotuneState::sort_by_next() {
  sort_by((sort_column_ + (sort_column_ == time_column ? 2 : 1)) % rows_.columns.size());
}

void AutotuneState::plot_next() {
  if (parameters_.empty()) return;
  plotted_ = parameters_[(std::ranges::find(parameters_, plotted_) - parameters_.begin() + 1) % parameters_.size()];
}

void AutotuneState::make_rows() {
  const auto value = [&](const Choice& choice) -> Json {
    if (sort_column_ < first_parameter_column)
      return sort_column_ == 0 ? Json(choice.name) : Json(choice.milliseconds.value_or(INFINITY));
    const size_t position = sort_column_ - first_parameter_column;
    if (position < parameters_.size()) return member(choice.parameters, parameters_[position]);
    return position == parameters_.size() ? choice.registers.value_or(0) : choice.shared_bytes.value_or(0);
  };
  std::vector<Choice> sorted = table().choices;
  std::ranges::stable_sort(sorted, [&](const Choice& a, const Choice& b) {
    return is_reversed_ ? value(b) < value(a) : value(a) < value(b);
  });
  rows_ = choices_table(table(), sorted);
  if (sort_column_ < rows_.columns.size()) rows_.columns[sort_column_].title += is_reversed_ ? "▾" : "▴";
}

std::vector<AutotuneState::Series> AutotuneState::plot_series() const {
  std::map<Json, Series> by_value;
  for (const Choice& choice : table().choices) {
    const Json& value = member(choice.parameters, plotted_);
    if (!value.is_null() && choice.milliseconds)
      by_value.try_emplace(value, parameter_text(value)).first->second.choices.push_back(&choice);
  }
  return {std::from_range, by_value | std::views::values};
}

Page AutotuneState::plot_page() const {
  const std::vector<Series> all = plot_series();
  const auto best = [](const Series& series) { return series.choices.front()->milliseconds.value_or(0); };
  Table table{
      .columns = {{plotted_, Column::Fit::right}, {"Best", Column::Fit::right}, {}, {"Choices", Column::Fit::right}}};
  for (const Series& series : all) {
    table.rows.push_back({series.value,
                          format_milliseconds(best(series)),
                          bar(best(series), best(std::ranges::max(all, {}, best))),
                          {std::to_string(series.choices.size()), Tone::dim}});
  }
  Page page;
  page.table(std::move(table));
  return page;
}

}  // namespace kcache::app
