#pragma once

#include "session/analysis.hpp"

namespace kcache::app {

// The part of a timeline that is in sight, and the bar that is selected.
class TimelineState {
 public:
  struct Lane {
    const Timeline::Track* track;
    const Timeline::Row* row;
    bool is_first;
  };

  // For the same run, it keeps the selection and the zoom.
  void show(AnalysisPtr analysis);

  void select(const Timeline::Track& track, const Timeline::Bar& bar);
  bool select_compile_of(const Entry& entry);
  void step_along(int step);
  void step_across(int step);

  void zoom(double factor, std::optional<Seconds> around = {});
  void pan(Seconds by) { set_window(window_.start + by, window_.length()); }
  void zoom_to_selection();
  void fit() { set_window(Seconds(0), Seconds::max()); }

  // Of many processes, all but the selected one fold into their row of compiles.
  [[nodiscard]] const std::vector<Lane>& lanes() const { return lanes_; }
  [[nodiscard]] std::span<const Timeline::Bar> in_sight(const Timeline::Row& row) const;
  [[nodiscard]] const Interval& window() const { return window_; }
  // Round times within the window, at most `count` of them, with their labels.
  [[nodiscard]] std::vector<std::pair<Seconds, std::string>> ticks(int count) const;

  [[nodiscard]] const Timeline::Bar* selected() const { return selected_; }
  [[nodiscard]] size_t selected_lane() const;
  [[nodiscard]] const Page& detail() const { return detail_; }
  [[nodiscard]] Link link() const;  // To the selected bar's entry.

 private:
  void set_window(Seconds start, Seconds length);

  AnalysisPtr analysis_;
  std::vector<Lane> lanes_;
  Interval window_;
  const Timeline::Bar* selected_ = nullptr;
  Page detail_;
};

// Its name, and for a compile whether it was a hit.
[[nodiscard]] std::string bar_label(const Timeline::Bar& bar);

}  // namespace kcache::app
