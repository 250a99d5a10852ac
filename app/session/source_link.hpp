#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "report/model_file.hpp"
#include "session/inspection.hpp"
#include "session/tasks.hpp"

namespace kcache::app {

// Lines to light up in a pane of code. `revision` changes whenever the pane should scroll to `target`.
struct Highlight {
  std::vector<int> lines;
  int target = 0;
  int revision = 0;  // No two highlights share one.

  void set(std::vector<int> lit, int scroll_to);
};

// The state of the source view: the model beside generated code, each side lighting the other.
class SourceLink {
 public:
  explicit SourceLink(Tasks& tasks) : tasks_(tasks) {}

  void set_index(SnapshotPtr cache, std::shared_ptr<const ModelIndex> index);
  void set_notes(LineNotes notes);
  void set_inspection(std::shared_ptr<const Inspection> inspection);

  // Another file is read in the background, and the one on show stays until then.
  void show_file(const std::string& recorded_path, const std::function<void()>& once_shown = [] {});
  void pick_code_line(int line);
  void pick_stage_line(size_t stage, int line);

  // Gives the entry that best shows what the line made, unless the one on show will do.
  const Entry* pick_model_line(const std::string& recorded_path, int recorded_line);
  void forget_model_line();

  [[nodiscard]] bool is_ready() const { return index_ && (file_ || wanted_path_.empty()); }
  [[nodiscard]] const ModelIndex* index() const { return index_.get(); }
  [[nodiscard]] const Strings& files() const { return files_; }
  [[nodiscard]] const std::optional<ModelFile>& file() const { return file_; }
  [[nodiscard]] const ModelIndex::Line* picked_line() const { return picked_; }
  [[nodiscard]] const std::vector<EntryIndex>& made_by_picked_line() const { return made_; }
  [[nodiscard]] const Highlight& model_highlight() const { return in_model_; }
  [[nodiscard]] const Highlight& code_highlight() const { return in_code_; }
  [[nodiscard]] const std::vector<Highlight>& stage_highlights() const { return in_stages_; }

  // Of the model's file, and what to do when one of its lines is chosen.
  [[nodiscard]] Margin margin() const;
  [[nodiscard]] Link link_of(int shown_line) const;
  // The marked line after or before the picked one.
  [[nodiscard]] Link next_mark(int step) const;
  // Why the model's pane is empty, or what to know about it.
  [[nodiscard]] Span model_notice() const;
  [[nodiscard]] Span legend() const;  // Of the margin.

  // What the model is coloured by. The margin has the shares of run time with the last, and else of compile time.
  enum class Heat : uint8_t { none, compile_time, run_time };
  void show_next_heat();
  void set_run_times(std::optional<LineCosts> costs);  // And shows them.

  bool shows_stages = true;

 private:
  void refresh();
  void light_stages(int kernel_line);
  void light_model(const std::vector<Frame>& frames);
  void light_shown_lines(const std::vector<Frame>& frames);

  Tasks& tasks_;
  SnapshotPtr cache_;
  std::shared_ptr<const ModelIndex> index_;
  std::shared_ptr<const Inspection> inspection_;
  std::string wanted_path_;           // Of `file_`, or of the one that will replace it.
  std::function<void()> once_shown_;  // Does nothing once it has been called.
  std::optional<ModelFile> file_;
  const ModelIndex::Line* picked_ = nullptr;
  std::vector<EntryIndex> made_;
  Highlight in_model_;
  Highlight in_code_;
  std::vector<Highlight> in_stages_;
  std::shared_ptr<const LineNotes> notes_ = std::make_shared<LineNotes>();
  std::shared_ptr<const LineNotes> notes_of_file_;
  Strings files_;
  Heat heat_ = Heat::none;
  LineCosts compile_times_;
  std::optional<LineCosts> run_times_;
};

}  // namespace kcache::app
