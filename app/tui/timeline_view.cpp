#include <cmath>

#include "report/cells.hpp"
#include "tui/view.hpp"

namespace kcache::tui {
namespace {

ftxui::Color colour_of_phase(Phase phase) {
  using ftxui::Color;
  constexpr std::array colours{Color::Blue,      Color::Magenta,  Color::Cyan,        Color::MagentaLight,
                               Color::Green,     Color::Yellow,   Color::YellowLight, Color::GrayLight,
                               Color::GrayLight, Color::GrayLight};
  static_assert(colours.size() == phase_names.size());
  return colours.at(std::to_underlying(phase));
}

Style style_of_bar(const Timeline::Bar& bar) {
  const Style outcome = bar.phase ? Style() : style_of(app::outcome_cell(outcome_name(*bar.compile)).tone);
  return {.colour = bar.phase ? colour_of_phase(*bar.phase) : outcome.colour, .is_inverted = true};
}

void draw_legend(Canvas& canvas, Area row) {
  constexpr std::array names{"Dynamo", "autograd", "codegen", "passes", "cache", "kernels", "tuning", "start-up"};
  for (const auto [index, name] : std::views::enumerate(names)) {
    canvas.put(row, " ■", {colour_of_phase(static_cast<Phase>(index))});
    canvas.put(row, name, style_of(app::Tone::dim));
  }
}

class TimelineView : public View {
 public:
  explicit TimelineView(app::Session& session) : View(session), detail_(session) { pane_count = 2; }

  void draw(Canvas& canvas, Area area) override {
    const app::TimelineState& timeline = session.timeline;
    const auto lane_count = static_cast<int>(timeline.lanes().size());
    Area chart = area.take_top(std::min(lane_count + 3, area.height * 3 / 5));
    canvas.title(chart, session.analysis()->run->title(), focus == 0);
    draw_ruler(canvas, chart.take_top(1));
    draw_legend(canvas, chart.take_bottom(1));
    if (std::exchange(shown_selection_, timeline.selected()) != timeline.selected())
      lanes_.move_to(static_cast<int>(timeline.selected_lane()));
    lanes_.draw(canvas, chart, lane_count,
                [&](Area row, int index) { draw_lane(canvas, row, timeline.lanes()[index]); });
    canvas.mouse.on_wheel(chart, [this](int step) { session.timeline.zoom(step < 0 ? 1.3 : 1 / 1.3); });
    detail_.draw(canvas, area, timeline.detail(), app::bar_label(*timeline.selected()), focus == 1);
  }

  bool take(const Key& key) override {
    if (focus == 1) return detail_.take(key);
    if (key == "left" || key == "right")
      session.timeline.step_along(key == "left" ? -1 : 1);
    else if (key == "up" || key == "down")
      session.timeline.step_across(key == "up" ? -1 : 1);
    else if (key == "enter")
      session.follow(session.timeline.link());
    else
      return false;
    return true;
  }

  [[nodiscard]] std::vector<std::pair<Key, std::string>> hints() const override { return {{"Enter", "Its entry"}}; }

 private:
  static constexpr int label_width = 14;

  [[nodiscard]] int column_at(const Area& row, Seconds time) const {
    const Interval& window = session.timeline.window();
    return row.x + static_cast<int>(std::clamp((time - window.start) / window.length(), 0.0, 1.0) * row.width);
  }

  void draw_ruler(Canvas& canvas, Area row) const {
    row.take_left(label_width);
    row.take_right(1);
    for (const auto& [time, label] : session.timeline.ticks(row.width / 10)) {
      Area rest = row;
      rest.take_left(column_at(row, time) - row.x);
      if (std::cmp_greater(rest.width, label.size())) canvas.put(rest, "▏" + label, style_of(app::Tone::dim));
    }
  }

  // One bar for each column in which any starts. Long bars come last, so that a sliver does not hide their first
  // letter; the selected one after them.
  [[nodiscard]] std::vector<const Timeline::Bar*> bars_to_draw(const Area& row, const Timeline::Row& all) const {
    const auto weight = [&](const Timeline::Bar* bar) {
      return std::pair(bar == session.timeline.selected(), bar->length());
    };
    std::vector<const Timeline::Bar*> bars;
    std::optional<int> last_column;
    for (const Timeline::Bar& bar : session.timeline.in_sight(all)) {
      const int column = column_at(row, bar.start);
      if (column != last_column)
        bars.push_back(&bar);
      else if (weight(&bar) > weight(bars.back()))
        bars.back() = &bar;
      last_column = column;
    }
    std::ranges::sort(bars, {}, weight);
    return bars;
  }

  void draw_lane(Canvas& canvas, Area row, const app::TimelineState::Lane& lane) {
    const Area label = row.take_left(label_width);
    if (lane.is_first) canvas.put_fitted(label, {lane.track->title, app::Tone::strong});
    const auto draw_bar = [&](const Timeline::Bar& bar) {
      const bool is_selected = &bar == session.timeline.selected();
      const int start = column_at(row, bar.start);
      Area cells{start, row.y, std::min(std::max(column_at(row, bar.end) - start, 1), row.x + row.width - start), 1};
      canvas.mouse.on_click(cells, [this, track = lane.track, &bar] {
        focus = 0;
        session.timeline.select(*track, bar);
      });
      // The selected bar is the one that is not filled.
      const Style style = is_selected ? Style{.is_bold = true, .is_underlined = true} : style_of_bar(bar);
      if (bar.length() * row.width * 2 < session.timeline.window().length() && !is_selected)
        return canvas.fill(cells, "▏", {style.colour});
      canvas.fill(cells, " ", style);
      canvas.put(cells, (is_selected ? "▶" : "▏") + app::bar_label(bar), style);
    };
    for (const Timeline::Bar* bar : bars_to_draw(row, *lane.row)) draw_bar(*bar);
  }

  ListPane lanes_;
  PagePane detail_;
  const Timeline::Bar* shown_selection_ = nullptr;
};

}  // namespace

std::unique_ptr<View> make_timeline(app::Session& session) { return std::make_unique<TimelineView>(session); }

}  // namespace kcache::tui
