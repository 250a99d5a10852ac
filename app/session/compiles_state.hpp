#pragma once

#include "diagnose/compile_detail.hpp"
#include "session/analysis.hpp"
#include "session/source_link.hpp"
#include "session/views.hpp"

namespace kcache::app {

// A compile, read in full and ready to draw.
struct OpenCompile {
  OpenCompile(AnalysisPtr of, const ListedCompile& compile, const Monitor& monitor);

  AnalysisPtr analysis;  // The detail points into it.
  CompileDetail detail;
  std::vector<Code> codes;  // Of its stages.
  Page page;
};

// The state of the compiles view: a list, and two stages of the chosen compile, each lighting the other.
class CompilesState {
 public:
  struct Pane {
    size_t stage = 0;
    Highlight highlight;
  };

  explicit CompilesState(Tasks& tasks) : tasks_(tasks) {}

  // For the same run, it keeps the choice. Otherwise it takes the compile that the first finding is about.
  void show(AnalysisPtr analysis);
  void choose(std::ptrdiff_t position);
  bool choose_id(std::string_view id);
  void read_chosen();  // In the background, once. The faces call this, so that a view which is not open costs nothing.

  void show_stage(size_t pane, size_t stage);
  void step_stage(int step);  // Of the active pane.
  void pick_line(size_t pane, int line);
  void toggle_mark() { marked_ = marked_ == open_ ? nullptr : open_; }

  [[nodiscard]] const Table& rows() const { return analysis_->compile_rows; }
  [[nodiscard]] size_t chosen() const { return chosen_; }
  [[nodiscard]] bool is_marked(size_t position) const;
  [[nodiscard]] const Page& page() const { return open_ ? open_->page : summary_; }
  [[nodiscard]] const std::shared_ptr<const OpenCompile>& open() const { return open_; }  // Null until it is read.
  [[nodiscard]] const std::shared_ptr<const OpenCompile>& marked() const {
    return marked_;
  }  // It may be another run's.
  [[nodiscard]] std::optional<Notice> why_no_stages() const;

  // These need stages.
  [[nodiscard]] const Pane& pane(size_t index) const { return panes_.at(index); }
  [[nodiscard]] const LinkedText& stage_in(size_t pane) const { return open_->detail.stages.at(panes_.at(pane).stage); }
  [[nodiscard]] Margin margin(size_t pane) const;
  [[nodiscard]] Line origin_line() const;  // The line of the model that is lit, or how to light one.
  [[nodiscard]] Link origin_link() const;

  size_t active_pane = 0;

 private:
  void take(std::shared_ptr<const OpenCompile> compile);
  void light(size_t pane);

  Tasks& tasks_;
  AnalysisPtr analysis_;
  size_t chosen_ = 0;
  bool is_asked_for_ = false;
  Page summary_;
  std::shared_ptr<const OpenCompile> open_;
  std::shared_ptr<const OpenCompile> marked_;
  std::array<Pane, 2> panes_;
  std::array<std::string, 2> wanted_stages_{"dynamo", "code"};
  std::vector<Frame> origins_;
};

}  // namespace kcache::app
