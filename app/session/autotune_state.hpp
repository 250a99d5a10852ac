#pragma once

#include "session/analysis.hpp"

namespace kcache::app {

// The timing table on show, its order, and the parameter that time is plotted against.
class AutotuneState {
 public:
  void show(AnalysisPtr analysis);
  void choose(size_t position);
  bool choose_table_with(const Entry& entry);  // The table's own entry, or a candidate.

  // By a column of `rows`. Sorting by the same one again reverses.
  void sort_by(size_t column);
  void sort_by_next();
  void reverse() { sort_by(sort_column_); }
  void plot(std::string parameter) { plotted_ = std::move(parameter); }
  void plot_next();

  [[nodiscard]] std::span<const AutotuneTable> tables() const {
    return analysis_ ? std::span(analysis_->tables) : std::span<const AutotuneTable>();
  }
  [[nodiscard]] size_t chosen() const { return chosen_; }

  // These need a table.
  [[nodiscard]] const AutotuneTable& table() const { return tables()[chosen_]; }
  [[nodiscard]] const Page& verdict() const { return verdict_; }
  [[nodiscard]] const Table& rows() const { return rows_; }  // The title of the sorted column has an arrow.
  [[nodiscard]] const Strings& parameters() const { return parameters_; }
  [[nodiscard]] const std::string& plotted() const { return plotted_; }

  struct Series {
    std::string value;
    std::vector<const Choice*> choices;  // Fastest first; none failed.
  };
  [[nodiscard]] std::vector<Series> plot_series() const;  // In order of value.
  [[nodiscard]] Page plot_page() const;                   // The best time for each value, as bars.

 private:
  void make_rows();

  static constexpr size_t time_column = 1;
  static constexpr size_t first_parameter_column = 3;

  AnalysisPtr analysis_;
  size_t chosen_ = 0;
  size_t sort_column_ = time_column;
  bool is_reversed_ = false;
  Strings parameters_;
  std::string plotted_;
  Page verdict_;
  Table rows_;
};

}  // namespace kcache::app
