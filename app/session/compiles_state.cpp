#include "session/compiles_state.hpp"

#include "report/cells.hpp"
#include "report/compile_pages.hpp"

namespace kcache::app {
namespace {

constexpr const char* compile_channel = "compile";

}  // namespace

OpenCompile::OpenCompile(AnalysisPtr of, const ListedCompile& compile, const Monitor& monitor)
    : analysis(std::move(of)),
      detail(open_compile(*analysis->cache, analysis->compiles(), compile, monitor)),
      page(compile_summary(analysis->compiles(), compile)) {
  for (const LinkedText& stage : detail.stages) codes.emplace_back(stage.text, Code::Language::generated_python);
  page.gap();
  page.append(compile_contents(detail, 30));
}

void CompilesState::show(AnalysisPtr analysis) {
  const bool is_same_run = analysis_ && analysis_->run && analysis->run && analysis_->run->id == analysis->run->id;
  const ListedCompile* shown =
      is_same_run && chosen_ < analysis_->compiles().size() ? &analysis_->compiles()[chosen_] : nullptr;
  const AnalysisPtr earlier = std::exchange(analysis_, std::move(analysis));
  const CompileList& compiles = analysis_->compiles();

  const auto same = shown ? std::ranges::find(compiles, shown->id, &ListedCompile::id) : compiles.end();
  if (same != compiles.end()) {
    chosen_ = same - compiles.begin();
    // One that has not changed stays as it is on screen.
    if (same->outcome == "running" || same->phases.total() != shown->phases.total()) is_asked_for_ = false;
    return;
  }
  const Finding* first_finding = analysis_->diagnosed->findings.data();
  const auto is_to_blame = [&](const ListedCompile& compile) {
    return std::ranges::contains(compile.findings, first_finding);
  };
  const auto blamed = std::ranges::find_if(compiles, is_to_blame);
  chosen_ = SIZE_MAX;
  choose(blamed == compiles.end() ? 0 : blamed - compiles.begin());
}

void CompilesState::choose(std::ptrdiff_t position) {
  const CompileList& compiles = analysis_->compiles();
  const size_t next = std::max<std::ptrdiff_t>(std::min(position, std::ssize(compiles) - 1), 0);
  if (std::exchange(chosen_, next) == next) return;
  tasks_.drop(compile_channel);
  if (open_) tasks_.dispose_of(std::exchange(open_, nullptr));
  is_asked_for_ = false;
  summary_ = compiles.empty() ? Page() : compile_summary(compiles, compiles[chosen_]);
}

bool CompilesState::choose_id(std::string_view id) {
  if (!analysis_) return false;
  const auto found = std::ranges::find(analysis_->compiles(), id, &ListedCompile::id);
  if (found == analysis_->compiles().end()) return false;
  choose(found - analysis_->compiles().begin());
  return true;
}

void CompilesState::read_chosen() {
  if (std::exchange(is_asked_for_, true)) return;
  tasks_.start(
      compile_channel, "", [this, analysis = analysis_, chosen = chosen_](const Monitor& monitor) -> Tasks::Finish {
        const auto compile = std::make_shared<const OpenCompile>(analysis, analysis->compiles().at(chosen), monitor);
        return [this, compile] { take(compile); };
      });
}

void CompilesState::take(std::shared_ptr<const OpenCompile> compile) {
  open_ = std::move(compile);
  origins_.clear();
  const std::vector<LinkedText>& stages = open_->detail.stages;
  for (size_t pane = 0; pane < panes_.size() && !stages.empty(); ++pane) {
    const auto wanted = std::ranges::find(stages, wanted_stages_.at(pane), &LinkedText::name);
    const size_t last_main =
        std::clamp<size_t>(open_->detail.main_stages, std::min<size_t>(2, stages.size()), stages.size()) - 1;
    panes_.at(pane).stage = wanted == stages.end() ? pane * last_main : wanted - stages.begin();
    light(pane);
  }
}

void CompilesState::light(size_t pane) {
  const LinkedText& stage = stage_in(pane);
  std::vector<int> lines = stage.lines_from(origins_);
  if (stage.name == "guards" && origins_.empty()) {
    for (const auto [index, guard] : std::views::enumerate(open_->detail.guards)) {
      if (guard.is_marked()) lines.push_back(static_cast<int>(index) + 1);
    }
  }
  // In code, a kernel's launch says more than its definition. The list of inputs says little in any stage.
  const int call = open_->codes.at(panes_.at(pane).stage).find_line({"def call("});
  int start = INT_MAX;
  for (const LinkedText::Part& part : stage.parts) {
    if (part.first_line >= call) start = std::min(start, part.first_line);
  }
  if (start == INT_MAX) start = std::max(call, 1);
  const auto from_start = std::ranges::lower_bound(lines, start);
  const int target = from_start == lines.end() ? start : *from_start;
  panes_.at(pane).highlight.set(std::move(lines), target);
}

void CompilesState::show_stage(size_t pane, size_t stage) {
  active_pane = pane;
  panes_.at(pane).stage = stage;
  wanted_stages_.at(pane) = stage_in(pane).name;
  light(pane);
}

void CompilesState::step_stage(int step) {
  const auto count = std::ssize(open_->detail.stages);
  show_stage(active_pane, (static_cast<std::ptrdiff_t>(panes_.at(active_pane).stage) + step + count) % count);
}

void CompilesState::pick_line(size_t pane, int line) {
  active_pane = pane;
  origins_ = stage_in(pane).origins_of(line);
  std::erase_if(origins_, [](const Frame& origin) { return origin.file.empty(); });
  std::vector<int> lines = stage_in(pane).lines_from(origins_);
  panes_.at(pane).highlight.set(lines.empty() ? std::vector{line} : std::move(lines), line);
  if (!origins_.empty()) light(1 - pane);
}

bool CompilesState::is_marked(size_t position) const {
  const bool is_of_this_run = marked_ && marked_->analysis->run->id == analysis_->run->id;
  return is_of_this_run && marked_->detail.compile->id == analysis_->compiles().at(position).id;
}

std::optional<Notice> CompilesState::why_no_stages() const {
  if (!open_) return Notice{"Reading the trace…", "It has the graphs, the guards and the code."};
  if (open_->detail.stages.empty())
    return Notice{"The trace has no text of this compile", "It ended before a graph was made."};
  return std::nullopt;
}

Margin CompilesState::margin(size_t pane) const {
  if (stage_in(pane).name != "guards") return {};
  const auto annotate = [this](int line) -> Annotation {
    const MarkedGuard& guard = open_->detail.guards.at(line - 1);
    if (!guard.failed_before.empty()) return {{{"✗ failed", Tone::bad}}};
    return guard.replaces_failed ? Annotation{{{"changed", Tone::warn}}} : Annotation();
  };
  return {8, annotate};
}

Line CompilesState::origin_line() const {
  if (origins_.empty())
    return {{"Pick a line of a stage, to light up what came from the same line of the model.", Tone::dim}};
  Line line{place_cell(origins_.front()), {origins_.front().code, Tone::code}};
  if (origins_.size() > 1) line.emplace_back("and " + format_count(origins_.size() - 1, "other line"), Tone::dim);
  return line;
}

Link CompilesState::origin_link() const { return origins_.empty() ? Link() : place_cell(origins_.front()).link; }

}  // namespace kcache::app
