#include "tui/view.hpp"

namespace kcache::tui {
namespace {

// The list, the chosen compile's page, and two of its stages. A narrow terminal shows the half that has the keys.
class CompilesView : public View {
 public:
  explicit CompilesView(app::Session& session) : View(session), state_(session.compiles), summary_(session) {}

  void draw(Canvas& canvas, Area area) override {
    state_.read_chosen();
    pane_count = first_stage + 2;
    if (focus >= first_stage) state_.active_pane = focus - first_stage;
    const bool is_wide = area.width >= wide_width;
    if (is_wide) {
      Area upper = area.take_top(area.height * (focus < first_stage ? 2 : 1) / 4);
      draw_list(canvas, canvas.take_column(upper, upper.width / 2));
      draw_summary(canvas, upper);
    } else if (focus < first_stage) {
      const int wanted = static_cast<int>(state_.rows().rows.size()) + 2;
      draw_list(canvas, area.take_top(std::min(wanted, area.height / (focus == 0 ? 2 : 4))));
      return draw_summary(canvas, area);
    }
    if (const auto notice = state_.why_no_stages()) return canvas.notice(area, *notice);
    Area origin = area.take_bottom(1);
    for (const app::Span& span : state_.origin_line()) canvas.put(origin, {" " + span.text, span.tone});
    draw_stage(canvas, is_wide ? canvas.take_column(area, area.width / 2) : area.take_top(area.height / 2), 0);
    draw_stage(canvas, area, 1);
  }

  bool take(const Key& key) override {
    const auto step = focus == 0 ? step_of(key, list_.height()) : std::nullopt;
    if (key == " ")
      state_.toggle_mark();
    else if (step)
      state_.choose(static_cast<std::ptrdiff_t>(state_.chosen()) + *step);
    else if (focus == 1)
      return summary_.take(key);
    else if (key == "enter" && focus == 0)
      focus = first_stage;
    else if (key == "enter")
      session.follow(state_.origin_link());
    else
      return focus >= first_stage && !state_.why_no_stages() && stages_.at(focus - first_stage).take(key);
    return true;
  }

  [[nodiscard]] std::vector<std::pair<Key, std::string>> hints() const override {
    if (focus >= first_stage) return {{", .", "Stage"}, {"Enter", "Its line"}};
    return {{"Enter", focus == 0 ? "Stages" : "Follow"}, {"Space", "Mark"}};
  }

 private:
  static constexpr int first_stage = 2;  // Among the panes.

  static void draw_cells(Canvas& canvas, Area row, const app::Line& cells) {
    const int name_width = std::max((row.width - 29) / 2, 8);
    canvas.put_fitted(row.take_left(8), cells.at(0));
    canvas.put_fitted(row.take_left(name_width), cells.at(1));
    row.take_left(1);
    canvas.put_fitted(row.take_left(8), cells.at(2));
    canvas.put_right(row.take_left(10), cells.at(3));
    row.take_left(2);
    canvas.put_fitted(row, cells.at(4));
  }

  void draw_list(Canvas& canvas, Area area) {
    const app::Table& table = state_.rows();
    canvas.title(area, format_count(table.rows.size(), "compile"), focus == 0);
    app::Line titles;
    for (const app::Column& column : table.columns) titles.emplace_back(column.title, app::Tone::strong);
    Area headings = area.take_top(1);
    headings.take_left(1);
    headings.take_right(1);
    draw_cells(canvas, headings, titles);

    if (std::cmp_not_equal(list_.cursor(), state_.chosen())) list_.move_to(static_cast<int>(state_.chosen()));
    const auto draw_row = [&](Area row, int index) {
      const Area whole = row;
      canvas.put(row, {state_.is_marked(index) ? "●" : " ", app::Tone::warn});
      draw_cells(canvas, row, table.rows[index]);
      if (index == list_.cursor()) canvas.mark(whole, focus == 0);
    };
    list_.draw(canvas, area, static_cast<int>(table.rows.size()), draw_row, [this](int index, bool) {
      focus = 0;
      state_.choose(index);
    });
  }

  void draw_summary(Canvas& canvas, Area area) {
    summary_.draw(canvas, area, state_.page(), "Compile " + state_.rows().rows.at(state_.chosen()).front().text,
                  focus == 1);
  }

  void draw_stage(Canvas& canvas, Area area, int pane) {
    const app::CompilesState::Pane& shown = state_.pane(pane);
    const bool has_focus = focus == first_stage + pane;
    const size_t count = state_.open()->codes.size();
    canvas.title(area, fmt::format("{} · stage {} of {}", state_.stage_in(pane).name, shown.stage + 1, count),
                 has_focus);
    const auto pick = [this, pane](int line) {
      focus = first_stage + pane;
      if (!state_.why_no_stages()) state_.pick_line(pane, line);
    };
    stages_.at(pane).draw(canvas, area, state_.open()->codes.at(shown.stage), shown.highlight, has_focus, pick,
                          state_.margin(pane));
  }

  app::CompilesState& state_;
  ListPane list_;
  PagePane summary_;
  std::array<CodePane, 2> stages_;
};

}  // namespace

std::unique_ptr<View> make_compiles(app::Session& session) { return std::make_unique<CompilesView>(session); }

}  // namespace kcache::tui
