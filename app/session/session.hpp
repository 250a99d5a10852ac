#pragma once

#include "cache/locate.hpp"
#include "cache/stats.hpp"
#include "session/activity.hpp"
#include "session/autotune_state.hpp"
#include "session/demo.hpp"
#include "session/doctor.hpp"
#include "session/entry_list.hpp"
#include "session/follower.hpp"
#include "session/launch.hpp"
#include "session/place_picker.hpp"
#include "session/settings.hpp"
#include "session/side_by_side.hpp"
#include "session/source_link.hpp"
#include "session/tasks.hpp"
#include "session/timeline_state.hpp"
#include "session/upkeep.hpp"

namespace kcache::app {

// A line of text that an action needs from the user.
struct Prompt {
  std::string title;
  std::string hint;
  std::string text;
  std::function<void(Session&, const std::string&)> accept;
};

// All that an interactive face shows, and all that it can ask for. It is used from the thread that draws. Once it is
// made, only its tasks touch a disk or wait. session.cpp opens and reads; navigation.cpp selects and goes places.
class Session {
 public:
  Session(Launch launch, std::function<void()> wake, Settings settings = {});

  // Applies what has finished, and reads again what a job has changed. True if there is something new to draw.
  bool poll();

  void open(const fs::path& cache_or_trace);
  void open_demo();
  void rescan();

  // Does something that may change the cache, shows its output as it comes and then its report, and scans again.
  void start_activity(const std::string& title, std::function<Page(const Monitor&)> work);
  // The two that are selected, or one graph and its nearest neighbour.
  void compare_selection();
  // The open one, and the one that is marked or else the one that it is a recompile of.
  void compare_compiles();
  void compare_with_earlier_run();
  // Shows its tables, and colours the model by it.
  void open_profile(const fs::path& path);
  void accept_prompt();
  void copy(std::string_view what, std::string text);

  enum class Selecting : uint8_t { only, toggle, add };
  void select(const Entry& entry, Selecting how = Selecting::only) { select(std::array{&entry}, how); }
  void select(std::span<const Entry* const> entries, Selecting how);
  // Shows another of the entries that the picked line of the model made.
  void select_beside_model_line(const Entry& entry);
  void select_next_made(int step);
  // Filters or sorts the list, and starts at its top.
  void arrange(EntryList::Settings arrangement);
  // Selects the row's entry, unless several are selected.
  void move_cursor(std::ptrdiff_t step);
  // Adds the cursor's entry to the selection, or takes it out, and keeps the selection as the cursor moves.
  void mark_row();
  void unmark_rows();
  void open_row(bool is_open);

  // What Escape does: the first that applies of ending a comparison, an activity, a marking or a filter, and going
  // back.
  void close_something();
  void go_to(View place);
  void follow(const Link& link);
  void go_back() { travel(behind_, ahead_); }
  void go_forward() { travel(ahead_, behind_); }
  [[nodiscard]] bool can_go_back() const { return !behind_.empty(); }
  [[nodiscard]] bool can_go_forward() const { return !ahead_.empty(); }

  // Empty when an activity can start.
  [[nodiscard]] std::string_view why_busy();
  // What names the open cache to a command; else the one that PyTorch would make. It may hold a password.
  [[nodiscard]] fs::path location() const;
  // The same, unless that is an archive or a server.
  [[nodiscard]] fs::path folder_to_write() const;
  [[nodiscard]] std::string title() const;

  [[nodiscard]] const SnapshotPtr& cache() const { return cache_; }           // Null until one is open.
  [[nodiscard]] const Analysis* analysis() const { return analysis_.get(); }  // Follows the cache after a moment.
  [[nodiscard]] CommandFinder& commands() { return commands_; }
  [[nodiscard]] const Stats& stats() const { return stats_; }
  [[nodiscard]] const fs::path& source_root() const { return request_.source_root; }
  [[nodiscard]] const RunChoice& run_choice() const { return run_choice_; }

  [[nodiscard]] const std::vector<EntryIndex>& selection() const { return selection_; }
  [[nodiscard]] bool is_marking() const { return is_marking_; }
  [[nodiscard]] const Entry* focus() const { return selection_.empty() ? nullptr : &(*cache_)[selection_.back()]; }
  // Lags behind the focus while it is read.
  [[nodiscard]] const Inspection* inspection() const { return inspection_.get(); }

  View view;
  std::string python;
  Settings settings;
  EntryList list;
  size_t cursor = 0;  // A row of `list`.
  SourceLink source{tasks};
  TimelineState timeline;
  AutotuneState autotune;
  CompilesState compiles{tasks};
  Activity activity;
  Doctor doctor{tasks};
  Upkeep upkeep{*this};
  PlacePicker places{*this};

  // These lie over the view until they are closed.
  std::shared_ptr<const SideBySide> comparison;
  std::optional<Prompt> prompt;
  bool is_opening = false;
  bool shows_help = false;

  Span status;  // The outcome of the last thing that was done.

  // The face acts on these, and clears them.
  bool cursor_has_jumped = false;
  std::string clipboard;
  Strings editor_to_start;

 private:
  struct Stop {
    View view;
    std::string entry;
    Frame model_line;
    EntryList::Settings list;
  };

  void open_trace(const fs::path& trace, std::shared_ptr<const ScratchFolder> stand_in);
  void scan_trace_alone(std::shared_ptr<const ScratchFolder> stand_in);
  void scan_in_background(ScanRequest request, const std::string& title = "Scanning");
  void take_scan(const ScanRequest& request, const SnapshotPtr& cache, const std::shared_ptr<const ModelIndex>& index,
                 Stats stats);
  void adopt(SnapshotPtr cache, Stats stats);
  void analyse(std::string title);
  void start_comparison(std::function<SideBySide(const Monitor&)> make);
  void select_first(const Strings& ids);
  void inspect_focus();
  void reveal(const Entry& entry);

  [[nodiscard]] Stop here() const;
  void travel(std::vector<Stop>& from, std::vector<Stop>& to);

  Launch launch_;
  std::function<void()> wake_;
  fs::path default_cache_ = pytorch_cache_folder();
  bool is_launched_on_file_ = is_file(launch_.cache_dir);
  ScanRequest request_;
  RunChoice run_choice_;
  CommandFinder commands_{Python(launch_.python)};
  std::shared_ptr<const Demo> demo_;
  std::shared_ptr<const ScratchFolder> no_cache_;  // Stands in when only a trace is open.

  SnapshotPtr cache_;
  Stats stats_;
  AnalysisPtr analysis_;
  std::shared_ptr<Follower> follower_;
  Moment scan_start_;
  Moment next_scan_;

  std::vector<EntryIndex> selection_;
  bool is_marking_ = false;
  std::shared_ptr<const Inspection> inspection_;
  std::vector<Stop> behind_;
  std::vector<Stop> ahead_;

 public:
  Tasks tasks;  // Last, so that no task outlives what it uses.
};

}  // namespace kcache::app
