#include "session/source_link.hpp"

#include <algorithm>
#include <atomic>

namespace kcache::app {

constexpr const char* file_channel = "model file";

void Highlight::set(std::vector<int> lit, int scroll_to) {
  lines = std::move(lit);
  std::ranges::sort(lines);
  target = scroll_to;
  static std::atomic<int> revisions = 0;
  if (scroll_to > 0) revision = ++revisions;
}

void SourceLink::set_index(SnapshotPtr cache, std::shared_ptr<const ModelIndex> index) {
  // The same cache, read again, stays as it is on screen.
  const std::string shown = index ? wanted_path_ : "";
  const Frame picked = picked_ && index ? picked_->frame : Frame();
  const Highlight in_model = in_model_;
  const Highlight in_code = in_code_;
  forget_model_line();
  tasks_.drop(file_channel);
  wanted_path_.clear();
  if (shown.empty()) file_.reset();
  cache_ = std::move(cache);
  index_ = std::move(index);
  files_ = index_ ? marked_files(*index_, *notes_) : Strings();
  if (!shown.empty()) {
    if (!picked.file.empty()) pick_model_line(picked.file, picked.line);
    in_code_ = in_code;
    show_file(shown, [this, in_model] { in_model_ = in_model; });
  } else if (!files_.empty()) {
    show_file(files_.front());
    refresh();
  }
}

void SourceLink::set_notes(LineNotes notes) {
  notes_ = std::make_shared<const LineNotes>(std::move(notes));
  if (!index_) return;
  files_ = marked_files(*index_, *notes_);
  if (wanted_path_.empty() && !files_.empty()) return show_file(files_.front());
  if (!wanted_path_.empty()) show_file(wanted_path_, once_shown_);
}

void SourceLink::set_inspection(std::shared_ptr<const Inspection> inspection) {
  const bool is_read_again = inspection && inspection_ && inspection->cache != inspection_->cache &&
                             inspection->detail.entry->id == inspection_->detail.entry->id &&
                             inspection->stages.size() == inspection_->stages.size();
  inspection_ = std::move(inspection);
  if (!is_read_again) refresh();
}

void SourceLink::show_file(const std::string& recorded_path, const std::function<void()>& once_shown) {
  if (!index_) return;
  wanted_path_ = recorded_path;
  once_shown_ = once_shown;
  const auto finish = [this] { std::exchange(once_shown_, [] {})(); };
  if (file_ && file_->path == recorded_path && file_->index == index_ && notes_of_file_ == notes_) {
    tasks_.drop(file_channel);
    return finish();
  }
  const auto read = [this, cache = cache_, index = index_, notes = notes_, recorded_path,
                     finish](const Monitor&) -> Tasks::Finish {
    const auto file = std::make_shared<ModelFile>(*cache, index, recorded_path, *notes);
    const auto costs = std::make_shared<LineCosts>(compile_costs(*cache, *index));
    return [this, file, costs, notes, finish] {
      const int first_mark = file->marks.empty() ? 1 : file->marks.begin()->first;
      if (!file_ || file_->path != file->path) in_model_.set({}, std::max(first_mark - 3, 1));
      file_ = std::move(*file);
      compile_times_ = std::move(*costs);
      notes_of_file_ = notes;
      finish();
    };
  };
  tasks_.start(file_channel, "", read);
}

void SourceLink::refresh() {
  if (!inspection_) return;
  std::vector<int> lit = picked_ ? inspection_->code_lines(picked_->frame) : std::vector<int>();
  if (lit.empty()) lit.assign_range(inspection_->detail.errors | std::views::transform(&Diagnostic::line));
  const int target = lit.empty() ? inspection_->first_line : lit.front();
  in_code_.set(std::move(lit), target);
  light_stages(0);
  if (picked_ && inspection_->map) return light_model({picked_->frame});
  light_model(inspection_->detail.provenance.lines | std::views::transform(&FusedLine::frame) |
              std::ranges::to<std::vector>());
}

void SourceLink::light_model(const std::vector<Frame>& frames) {
  std::string path = picked_ ? picked_->frame.file : wanted_path_;
  if (!picked_ && !frames.empty() && !std::ranges::contains(frames, path, &Frame::file)) path = frames.front().file;
  if (!path.empty()) show_file(path, [this, frames] { light_shown_lines(frames); });
}

void SourceLink::light_shown_lines(const std::vector<Frame>& frames) {
  std::vector<int> lit;
  for (const Frame& frame : frames) {
    if (const int line = file_ ? file_->shown_line(frame) : 0) lit.push_back(line);
  }
  const int first = lit.empty() ? 0 : lit.front();
  in_model_.set(std::move(lit), picked_ && file_ ? file_->shown_line(picked_->frame) : first);
}

void SourceLink::pick_code_line(int line) {
  if (!inspection_) return;
  forget_model_line();
  in_code_.set({line}, line);
  light_model(inspection_->model_lines(line));
  light_stages(line);
}

void SourceLink::light_stages(int kernel_line) {
  in_stages_.resize(inspection_->stages.size());
  for (auto [stage, highlight] : std::views::zip(inspection_->stages, in_stages_)) {
    std::vector<int> lit;
    for (const auto [index, origin] : std::views::enumerate(stage.origins)) {
      if (origin > 0 && origin == kernel_line) lit.push_back(static_cast<int>(index) + 1);
    }
    const auto first_code = std::ranges::find_if(stage.origins, std::identity()) - stage.origins.begin() + 1;
    highlight.set(
        lit, !lit.empty()
                 ? lit.front()
                 : (kernel_line == 0 && first_code <= std::ssize(stage.origins) ? static_cast<int>(first_code) : 0));
  }
}

void SourceLink::pick_stage_line(size_t stage, int line) {
  if (!inspection_ || stage >= inspection_->stages.size()) return;
  const std::vector<int>& origins = inspection_->stages[stage].origins;
  const int origin = line <= std::ssize(origins) ? origins[line - 1] : 0;
  if (origin == 0) return;
  if (inspection_->code_file.ends_with(".py"))
    pick_code_line(origin);
  else
    light_stages(origin);
  in_stages_[stage].target = line;
}

void SourceLink::show_next_heat() {
  const bool has_next = heat_ == Heat::none || (heat_ == Heat::compile_time && run_times_);
  heat_ = has_next ? static_cast<Heat>(std::to_underlying(heat_) + 1) : Heat::none;
}

void SourceLink::set_run_times(std::optional<LineCosts> costs) {
  run_times_ = std::move(costs);
  heat_ = run_times_ ? Heat::run_time : Heat::none;
}

Margin SourceLink::margin() const {
  const auto annotate = [this](int line) {
    if (!file_) return Annotation();
    Annotation annotation =
        file_->annotation(line, heat_ == Heat::run_time && run_times_ ? *run_times_ : compile_times_);
    if (heat_ == Heat::none) annotation.heat = 0;
    return annotation;
  };
  return {ModelFile::margin_columns, annotate};
}

Link SourceLink::link_of(int shown_line) const {
  if (!file_ || !file_->marks.contains(shown_line)) return {};
  return {Link::To::model_line, file_->path, file_->marks.at(shown_line).frame.line};
}

Link SourceLink::next_mark(int step) const {
  if (!file_) return {};
  const auto lit = in_model_.lines.size() == 1 ? file_->marks.find(in_model_.target) : file_->marks.end();
  const bool is_on_note = lit != file_->marks.end() && !lit->second.has_code;
  const int current = picked_ ? file_->shown_line(picked_->frame) : in_model_.target - (is_on_note ? 0 : step);
  const auto next = step > 0 ? file_->marks.upper_bound(current) : file_->marks.lower_bound(current);
  if (next == (step > 0 ? file_->marks.end() : file_->marks.begin())) return {};
  return link_of((step > 0 ? next : std::prev(next))->first);
}

Span SourceLink::model_notice() const {
  if (!file_) {
    return {
        "No line of a model is recorded here. Lines are stored with cached graphs, which PyTorch 2.5 and later save by "
        "default, and 2.2 to 2.4 with TORCHINDUCTOR_FX_GRAPH_CACHE=1.",
        Tone::dim};
  }
  return file_->notice;
}

Span SourceLink::legend() const {
  return {fmt::format("{} · % of {} time", margin_legend, heat_ == Heat::run_time ? "run" : "compile"), Tone::dim};
}

const Entry* SourceLink::pick_model_line(const std::string& recorded_path, int recorded_line) {
  const auto lines = index_ ? index_->lines_at({recorded_path, recorded_line}) : std::vector<const ModelIndex::Line*>();
  if (lines.empty()) {
    forget_model_line();
    show_file(recorded_path, [this, recorded_path, recorded_line] {
      const int moved = file_ ? file_->shown_line({recorded_path, recorded_line}) : 0;
      const int line = moved > 0 ? moved : recorded_line;
      in_model_.set({line}, line);
    });
    return nullptr;
  }
  picked_ = lines.front();
  show_file(picked_->frame.file);

  // Kernels first; a line that only calls a library has none, and leads to its wrapper.
  made_ = picked_->entries;
  made_.append_range(picked_->callees);
  std::erase_if(made_, [&](EntryIndex index) {
    const Entry& entry = (*cache_)[index];
    if (entry.kind == Kind::graph) return !cache_->used(entry, Kind::wrapper).empty();
    return is_above(entry.kind, Kind::wrapper) || (entry.kind == Kind::triton_build && !entry.used_by.empty());
  });
  std::ranges::stable_partition(made_, [&](EntryIndex index) { return (*cache_)[index].kind != Kind::wrapper; });

  const bool will_do = inspection_ && inspection_->cache == cache_ &&
                       (std::ranges::contains(made_, cache_->index_of(*inspection_->detail.entry)) ||
                        !inspection_->code_lines(picked_->frame).empty());
  if (!will_do && !made_.empty()) return &(*cache_)[made_.front()];
  refresh();
  return nullptr;
}

void SourceLink::forget_model_line() {
  picked_ = nullptr;
  made_.clear();
}

}  // namespace kcache::app
