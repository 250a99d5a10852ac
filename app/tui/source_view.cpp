#include <deque>
#include <ranges>

#include "tui/view.hpp"

namespace kcache::tui {
namespace {

// The model, the generated code and Triton's stages. As many panes show as fit, and they slide along with the focus.
class SourceView : public View {
 public:
  using View::View;

  void draw(Canvas& canvas, Area area) override {
    const app::Inspection* inspection = session.inspection();
    pane_count = 2 + (inspection && session.source.shows_stages ? static_cast<int>(inspection->stages.size()) : 0);
    panes_.resize(std::max<size_t>(panes_.size(), pane_count));
    focus = std::min(focus, pane_count - 1);

    const bool is_wide = area.width >= wide_width;
    const int shown = std::clamp(area.width / 64, 2, pane_count);
    first_ = std::min(std::clamp(first_, focus - shown + 1, focus), pane_count - shown);
    for (int left = shown; left > 0; --left) {
      const Area part =
          left == 1 ? area
                    : (is_wide ? canvas.take_column(area, area.width / left) : area.take_top(area.height / left));
      draw_pane(canvas, part, first_ + shown - left);
    }
  }

  bool take(const Key& key) override {
    if (key != "enter" || focus != 0 || session.source.made_by_picked_line().empty()) return panes_.at(focus).take(key);
    session.select_next_made(1);
    return true;
  }

  [[nodiscard]] std::vector<std::pair<Key, std::string>> hints() const override {
    if (focus != 0 || session.source.made_by_picked_line().size() < 2) return {};
    return {{"Enter", fmt::format("Next of {}", session.source.made_by_picked_line().size())}};
  }

 private:
  void draw_pane(Canvas& canvas, Area area, int index) {
    app::SourceLink& source = session.source;
    const app::Inspection* inspection = session.inspection();
    if (index == 0) return draw_model(canvas, area);
    if (index == 1) {
      canvas.title(area, inspection ? inspection->detail.entry->name : "", focus == 1);
      if (const auto notice = app::why_no_code(session)) return canvas.notice(area, *notice);
      return panes_.at(1).draw(canvas, area, inspection->code, source.code_highlight(), focus == 1, [this](int line) {
        focus = 1;
        session.source.pick_code_line(line);
      });
    }
    const size_t stage = index - 2;
    canvas.title(area, inspection->stages[stage].name, focus == index);
    panes_.at(index).draw(canvas, area, inspection->stages[stage].code, source.stage_highlights().at(stage),
                          focus == index, [this, index, stage](int line) {
                            focus = index;
                            session.source.pick_stage_line(stage, line);
                          });
  }

  void draw_model(Canvas& canvas, Area area) {
    const auto& file = session.source.file();
    canvas.title(area, file ? file->path : "", focus == 0);
    if (!file) return canvas.notice(area, {"No model", session.source.model_notice().text});
    if (const app::Inspection* inspection = session.inspection();
        inspection && inspection->detail.provenance.frames.empty())
      canvas.put_fitted(area.take_top(1),
                        {"No line of the model is known for " + inspection->detail.entry->name, app::Tone::warn});
    if (!file->notice.text.empty()) canvas.put_fitted(area.take_top(1), file->notice);
    app::Page legend;
    legend.paragraph({session.source.legend()});
    for (const app::TextLine& line :
         app::page_text(legend, std::max(area.width, 1)) | std::views::take(2) | std::views::reverse)
      canvas.put_fitted(area.take_bottom(1), line.spans.back());
    const auto pick = [this](int line) {
      focus = 0;
      const app::Link link = session.source.link_of(line);
      const Entry* made = link.target.empty() ? nullptr : session.source.pick_model_line(link.target, link.line);
      if (made) session.select_beside_model_line(*made);
    };
    panes_.at(0).draw(canvas, area, file->code, session.source.model_highlight(), focus == 0, pick,
                      session.source.margin());
  }

  std::deque<CodePane> panes_{2};
  int first_ = 0;
};

class ComparisonView : public View {
 public:
  explicit ComparisonView(app::Session& session) : View(session), summary_(session) { pane_count = 3; }

  void draw(Canvas& canvas, Area area) override {
    const app::SideBySide& comparison = *session.comparison;
    const int wanted = static_cast<int>(app::page_text(comparison.summary, area.width).size()) + 1;
    summary_.draw(canvas, area.take_top(std::min(wanted, area.height / 2)), comparison.summary, "Compared", focus == 0);
    for (const auto [index, side] : std::views::enumerate(comparison.sides)) {
      Area part = index == 0 ? canvas.take_column(area, area.width / 2) : area;
      canvas.title(part, side.title, focus == index + 1);
      sides_.at(index).draw(canvas, part, side.code, side.differences, focus == index + 1);
    }
  }

  bool take(const Key& key) override { return focus == 0 ? summary_.take(key) : sides_.at(focus - 1).take(key); }
  [[nodiscard]] std::vector<std::pair<Key, std::string>> hints() const override { return {{"Esc", "Close"}}; }

 private:
  PagePane summary_;
  std::array<CodePane, 2> sides_;
};

}  // namespace

std::unique_ptr<View> make_source(app::Session& session) { return std::make_unique<SourceView>(session); }
std::unique_ptr<View> make_comparison(app::Session& session) { return std::make_unique<ComparisonView>(session); }

}  // namespace kcache::tui
