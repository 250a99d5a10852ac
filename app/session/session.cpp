#include "session/session.hpp"

#include "cache/scan.hpp"
#include "report/profile_pages.hpp"
#include "stores/stores.hpp"
#include "sys/environment.hpp"

namespace kcache::app {
namespace {

bool is_trace(const fs::path& path) {
  const Strings names = names_in(path, 64);
  return (is_file(path) && !is_archive(path)) ||
         std::ranges::any_of(names, [](const std::string& name) { return name.starts_with(trace_log_prefix); });
}

}  // namespace

Session::Session(Launch launch, std::function<void()> wake, Settings settings)
    : view(launch.view.value_or(launch.select.empty() ? View::overview : View::entries)),
      python(launch.python),
      settings(std::move(settings)),
      launch_(std::move(launch)),
      wake_(std::move(wake)),
      run_choice_{launch_.trace, launch_.run},
      tasks(wake_, [this](std::string_view message) { status = {message, Tone::bad}; }) {
  if (launch_.demo)
    open_demo();
  else if (!launch_.cache_dir.empty() || is_folder(default_cache_))
    scan_in_background({location(), launch_.source_root});
  else if (!launch_.trace.empty())
    scan_trace_alone(std::make_shared<const ScratchFolder>());
}

bool Session::poll() {
  const bool has_news = tasks.poll();
  const bool is_reading = tasks.running("scan") || tasks.running("analysis");
  if (follower_ && !is_reading && !upkeep.proposal && now() >= next_scan_ && follower_->take_change())
    scan_in_background(request_, "");
  return has_news;
}

void Session::open(const fs::path& cache_or_trace) {
  const fs::path path = absolute_location(expand_home(cache_or_trace));
  status = {};
  tasks.start("scan", "Opening", [this, path, has_cache = cache_ != nullptr](const Monitor&) -> Tasks::Finish {
    if (is_trace(path)) {
      const auto stand_in = has_cache ? nullptr : std::make_shared<const ScratchFolder>();
      return [this, path, stand_in] { open_trace(path, stand_in); };
    }
    return [this, path] {
      run_choice_ = {};
      scan_in_background({path, launch_.source_root});
    };
  });
}

void Session::open_trace(const fs::path& trace, std::shared_ptr<const ScratchFolder> stand_in) {
  run_choice_ = {trace};
  settings.remember(trace);
  tasks.dispose_of(std::exchange(follower_, nullptr));
  go_to(View::overview);
  if (stand_in)
    scan_trace_alone(std::move(stand_in));
  else
    scan_in_background(request_);
}

void Session::scan_trace_alone(std::shared_ptr<const ScratchFolder> stand_in) {
  tasks.dispose_of(std::exchange(no_cache_, std::move(stand_in)));
  scan_in_background({no_cache_->path(), launch_.source_root});
}

void Session::open_demo() {
  status = {};
  tasks.start("scan", "Copying the demo", [this](const Monitor&) -> Tasks::Finish {
    return [this, demo = std::make_shared<const Demo>()] {
      tasks.dispose_of(std::exchange(demo_, demo));
      run_choice_ = {.id = std::exchange(launch_.run, "")};
      scan_in_background(demo->request());
    };
  });
}

void Session::rescan() {
  if (cache_) scan_in_background(request_);
}

void Session::copy(std::string_view what, std::string text) {
  clipboard = std::move(text);
  status = fmt::format("Copied {}.", what);
}

void Session::accept_prompt() {
  if (const auto accepted = std::exchange(prompt, std::nullopt)) accepted->accept(*this, accepted->text);
}

std::string_view Session::why_busy() {
  if (cache_ && cache_->is_partial) return "Only a part of the cache has been read yet.";
  return tasks.running(Activity::channel) ? "Wait for the work that is running, or cancel it." : "";
}

fs::path Session::location() const {
  if (cache_) return request_.root;
  return launch_.cache_dir.empty() ? default_cache_ : absolute_location(launch_.cache_dir);
}

fs::path Session::folder_to_write() const {
  const bool is_archive = cache_ ? !cache_->root.is_folder() : is_launched_on_file_;
  return is_archive || is_server_address(location()) ? default_cache_ : location();
}

std::string Session::title() const {
  if (demo_ && request_.root == demo_->request().root) return "The demo cache (a scratch copy)";
  return no_cache_ && request_.root == no_cache_->path() ? run_choice_.trace.native() : without_password(request_.root);
}

void Session::start_activity(const std::string& title, std::function<Page(const Monitor&)> work) {
  activity = {.title = Span(title).text};
  status = {};
  tasks.clear_output();
  tasks.start(std::string(Activity::channel), title.substr(0, title.find(' ', 7)),
              [this, work = std::move(work), folder = location()](const Monitor& monitor) -> Tasks::Finish {
                const Page report = work(monitor);
                return [this, report, has_cache_now = is_folder(folder)] {
                  activity.report = report;
                  if (cache_)
                    rescan();
                  else if (has_cache_now)
                    scan_in_background({location(), launch_.source_root});
                };
              });
}

void Session::open_profile(const fs::path& path) {
  tasks.start("profile", "Reading the profile", [this, path, cache = cache_](const Monitor& monitor) -> Tasks::Finish {
    Profile profile;
    profile.read(expand_home(path), monitor);
    const RunTimes times = join_profile(*cache, profile);
    const Frame slowest = times.lines.empty() ? Frame() : times.lines.front().line;
    return [this, slowest, costs = times.by_line(), page = run_times_page(times)] {
      tasks.clear_output();
      activity = {"Profile", page};
      source.set_run_times(costs);
      if (!slowest.file.empty()) follow({Link::To::model_line, slowest.file, slowest.line});
    };
  });
}

void Session::start_comparison(std::function<SideBySide(const Monitor&)> make) {
  tasks.start("compare", "Comparing", [this, make = std::move(make)](const Monitor& monitor) -> Tasks::Finish {
    return [this, made = std::make_shared<const SideBySide>(make(monitor))] { comparison = made; };
  });
}

void Session::compare_selection() {
  const Entry* before = selection_.size() > 1 ? &(*cache_)[selection_[selection_.size() - 2]] : nullptr;
  start_comparison([this, cache = cache_, analysis = analysis_, before, after = focus()](const Monitor&) {
    return entries_side_by_side(cache, before, *after, analysis ? analysis->run.get() : nullptr, commands_);
  });
}

void Session::compare_compiles() {
  const std::string stage = compiles.stage_in(compiles.active_pane).name;
  start_comparison([marked = compiles.marked(), after = compiles.open(), stage](const Monitor& monitor) {
    if (marked && marked != after) return compiles_side_by_side(marked->detail, after->detail, stage);
    const std::optional<size_t> earlier = after->detail.compile->earlier;
    if (!earlier) throw Error("This is no recompile. Mark another compile with Space, to compare with that.");
    const CompileList& all = after->analysis->compiles();
    return compiles_side_by_side(open_compile(*after->analysis->cache, all, all[*earlier], monitor), after->detail,
                                 stage);
  });
}

void Session::compare_with_earlier_run() {
  start_comparison(
      [analysis = analysis_, choice = run_choice_](const Monitor&) { return runs_side_by_side(*analysis, choice); });
}

void Session::scan_in_background(ScanRequest request, const std::string& title) {
  scan_start_ = now();
  // When the same cache is read again, its map comes with it, so that the source view never blinks.
  const bool is_again = cache_ && !cache_->is_partial && request.root == request_.root;
  if (!is_again || !follower_) {
    tasks.dispose_of(std::move(follower_));
    follower_ = std::make_shared<Follower>(std::vector{request.root, run_choice_.trace}, wake_);
  }
  tasks.start("scan", title,
              [this, request = std::move(request), is_again, title](const Monitor& monitor) -> Tasks::Finish {
                ScanRequest watched = request;
                if (!is_again) {
                  watched.preview = [&](const SnapshotPtr& part) {
                    tasks.deliver(monitor, [this, request, part, stats = compute_stats(*part)] {
                      take_scan(request, part, nullptr, stats);
                    });
                  };
                }
                const SnapshotPtr cache = scan(watched, monitor);
                const auto index = is_again ? std::make_shared<const ModelIndex>(*cache, monitor) : nullptr;
                return [this, request, cache, index, title, stats = compute_stats(*cache)] {
                  take_scan(request, cache, index, stats);
                  analyse(title.empty() ? "" : "Reading the runs");
                };
              });
}

void Session::take_scan(const ScanRequest& request, const SnapshotPtr& cache,
                        const std::shared_ptr<const ModelIndex>& index, Stats stats) {
  request_ = {is_server_address(request.root) ? request.root : cache->root.path(), request.source_root};
  request_.triton_folder = request.triton_folder;
  if (!index) {
    if (title() == cache->root.path()) settings.remember(cache->root.path());
    tasks.drop("analysis");
    analysis_ = nullptr;
    source.set_run_times(std::nullopt);
    source.set_notes({});
  }
  source.set_index(cache, index);
  adopt(cache, std::move(stats));
}

void Session::adopt(SnapshotPtr cache, Stats stats) {
  Strings selected;
  for (const EntryIndex index : std::exchange(selection_, {})) selected.push_back((*cache_)[index].id);
  const std::string row = cursor < list.rows().size() ? list.rows()[cursor].name() : "";
  cache_ = std::move(cache);
  stats_ = std::move(stats);
  list.show(cache_);
  const auto same_row = std::ranges::find(list.rows(), row, &EntryList::Row::name);
  if (same_row != list.rows().end()) cursor = same_row - list.rows().begin();
  doctor.list_problems(cache_);
  select_first(selected);
  inspect_focus();

  tasks.drop("index");
  if (source.index() || cache_->is_partial) return;
  tasks.start("index", "Mapping the model", [this, cache = cache_](const Monitor& monitor) -> Tasks::Finish {
    return
        [this, cache, index = std::make_shared<const ModelIndex>(*cache, monitor)] { source.set_index(cache, index); };
  });
}

void Session::analyse(std::string title) {
  tasks.start("analysis", std::move(title),
              [this, cache = cache_, choice = run_choice_, program = python](const Monitor& monitor) -> Tasks::Finish {
                return [this, analysis = std::make_shared<const Analysis>(cache, choice, program, monitor)] {
                  analysis_ = analysis;
                  timeline.show(analysis);
                  autotune.show(analysis);
                  compiles.show(analysis);
                  list.set_notes(analysis->entry_notes);
                  source.set_notes(note_lines(analysis->diagnosed->findings));
                  // Following a job takes at most a fifth of the time.
                  next_scan_ = now() + std::min<Moment::duration>(4 * (now() - scan_start_), std::chrono::minutes(1));
                };
              });
}

void Session::inspect_focus() {
  tasks.start("inspect", "", [this, cache = cache_, entry = focus()](const Monitor&) -> Tasks::Finish {
    return [this, inspection = entry ? std::make_shared<const Inspection>(cache, *entry, commands_) : nullptr] {
      inspection_ = inspection;
      source.set_inspection(inspection);
    };
  });
}

}  // namespace kcache::app
