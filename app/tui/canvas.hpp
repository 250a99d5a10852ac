#pragma once

#include <ftxui/screen/screen.hpp>

#include <functional>

#include "report/page.hpp"
#include "session/notices.hpp"

namespace kcache::tui {

// In cells. Taking a part of one leaves the rest in it.
struct Area {
  int x = 0;
  int y = 0;
  int width = 0;
  int height = 0;

  Area take_top(int rows);
  Area take_bottom(int rows);
  Area take_left(int columns);
  Area take_right(int columns);
  [[nodiscard]] Area row(int index) const { return {x, y + index, width, 1}; }
  [[nodiscard]] bool contains(int column, int line) const {
    return column >= x && column < x + width && line >= y && line < y + height;
  }
};

// The terminal's own 16 colours, so that its theme decides how they look.
struct Style {
  ftxui::Color colour = ftxui::Color::Default;
  bool is_bold = false;
  bool is_dim = false;
  bool is_inverted = false;
  bool is_underlined = false;
};
[[nodiscard]] Style style_of(app::Tone tone);

// What the mouse does where, as of the last frame. What was drawn last comes first.
class MouseMap {
 public:
  void on_click(const Area& area, std::function<void()> act) { clicks_.emplace_back(area, std::move(act)); }
  void on_wheel(const Area& area, std::function<void(int step)> act) { wheels_.emplace_back(area, std::move(act)); }
  void click(int x, int y) const;
  void wheel(int x, int y, int step) const;

 private:
  std::vector<std::pair<Area, std::function<void()>>> clicks_;
  std::vector<std::pair<Area, std::function<void(int)>>> wheels_;
};

// One frame. Everything is cut to its area.
class Canvas {
 public:
  Canvas(ftxui::Screen& screen, MouseMap& mouse, bool has_colour)
      : mouse(mouse), screen_(screen), has_colour_(has_colour) {}

  [[nodiscard]] Area whole() const { return {0, 0, screen_.dimx(), screen_.dimy()}; }

  // These write at the left of `row`, and give the part that they took from it.
  Area put(Area& row, std::string_view text, const Style& style = {});
  Area put(Area& row, const app::Span& span) { return put(row, span.text, style_of(span.tone)); }
  void put_fitted(Area row, const app::Span& span);  // With an ellipsis where it is cut.
  void put_right(Area row, const app::Span& span);

  void fill(const Area& area, std::string_view glyph, const Style& style = {});
  // The cursor: inverted where the keys go, and underlined elsewhere.
  void mark(const Area& row, bool has_focus);

  // A rule with a title takes the top row of a pane.
  void title(Area& pane, std::string_view text, bool has_focus);
  // The left `columns` of `area`, with a line after them.
  Area take_column(Area& area, int columns);
  // A framed box in the middle, which hides what is under it from the mouse. Gives its inside.
  Area dialog(std::string_view title, int width, int height);
  void notice(Area area, const app::Notice& notice);

  MouseMap& mouse;

 private:
  ftxui::Screen& screen_;
  bool has_colour_;
};

}  // namespace kcache::tui
