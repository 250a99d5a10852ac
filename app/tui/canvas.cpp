#include "tui/canvas.hpp"

#include <ftxui/screen/string.hpp>

#include <ranges>

#include "report/page_text.hpp"
#include "sys/unicode.hpp"

namespace kcache::tui {

Area Area::take_top(int rows) {
  rows = std::clamp(rows, 0, height);
  y += rows;
  height -= rows;
  return {x, y - rows, width, rows};
}

Area Area::take_bottom(int rows) {
  rows = std::clamp(rows, 0, height);
  height -= rows;
  return {x, y + height, width, rows};
}

Area Area::take_left(int columns) {
  columns = std::clamp(columns, 0, width);
  x += columns;
  width -= columns;
  return {x - columns, y, columns, height};
}

Area Area::take_right(int columns) {
  columns = std::clamp(columns, 0, width);
  width -= columns;
  return {x + width, y, columns, height};
}

Style style_of(app::Tone tone) {
  using ftxui::Color;
  const std::array<Style, 8> styles{{{},
                                     {.is_dim = true},
                                     {.is_bold = true},
                                     {Color::Cyan},
                                     {Color::Green},
                                     {Color::Yellow},
                                     {Color::Red, true},
                                     {}}};
  return styles.at(std::to_underlying(tone));
}

void MouseMap::click(int x, int y) const {
  for (const auto& [area, act] : clicks_ | std::views::reverse) {
    if (area.contains(x, y)) return act();
  }
}

void MouseMap::wheel(int x, int y, int step) const {
  for (const auto& [area, act] : wheels_ | std::views::reverse) {
    if (area.contains(x, y)) return act(step);
  }
}

Area Canvas::put(Area& row, std::string_view text, const Style& style) {
  // A wide character is followed by an empty glyph.
  const Strings glyphs = ftxui::Utf8ToGlyphs(std::string(text));
  const Area taken = row.take_left(static_cast<int>(glyphs.size()));
  for (int i = 0; i < taken.width && row.height > 0; ++i) {
    const bool is_cut = i + 1 == taken.width && i + 1 < std::ssize(glyphs) && glyphs[i + 1].empty();
    fill({taken.x + i, taken.y, 1, 1}, is_cut ? " " : glyphs[i], style);
  }
  return taken;
}

void Canvas::put_fitted(Area row, const app::Span& span) {
  put(row, shorten(span.text, std::max(row.width, 1)), style_of(span.tone));
}

void Canvas::put_right(Area row, const app::Span& span) {
  put_fitted(row.take_right(static_cast<int>(display_width(span.text))), span);
}

void Canvas::fill(const Area& area, std::string_view glyph, const Style& style) {
  ftxui::Pixel pixel;
  pixel.character = glyph;
  if (has_colour_) pixel.foreground_color = style.colour;
  pixel.bold = style.is_bold;
  pixel.dim = style.is_dim;
  pixel.inverted = style.is_inverted;
  pixel.underlined = style.is_underlined;
  for (int y = area.y; y < area.y + area.height; ++y) {
    for (int x = area.x; x < area.x + area.width; ++x) screen_.PixelAt(x, y) = pixel;
  }
}

void Canvas::mark(const Area& row, bool has_focus) {
  for (int x = row.x; x < row.x + row.width; ++x) {
    ftxui::Pixel& pixel = screen_.PixelAt(x, row.y);
    pixel.inverted = has_focus;
    pixel.underlined = !has_focus;
    if (!has_focus) continue;
    pixel.dim = false;
    pixel.foreground_color = ftxui::Color::Default;
  }
}

void Canvas::title(Area& pane, std::string_view text, bool has_focus) {
  Area row = pane.take_top(1);
  const Style style = has_focus ? Style{ftxui::Color::Cyan, true} : Style{.is_dim = true};
  fill(row, has_focus ? "━" : "─", style);
  row.take_left(1);
  if (!text.empty()) put(row, " " + shorten(printable_line(text), std::max(row.width - 3, 1)) + " ", style);
}

Area Canvas::take_column(Area& area, int columns) {
  const Area column = area.take_left(columns);
  fill(area.take_left(1), "│", {.is_dim = true});
  return column;
}

Area Canvas::dialog(std::string_view heading, int width, int height) {
  const Area screen = whole();
  mouse.on_click(screen, [] {});
  mouse.on_wheel(screen, [](int) {});
  width = std::min(width + 4, screen.width);
  height = std::min(height + 2, screen.height);
  Area box{(screen.width - width) / 2, (screen.height - height) / 3, width, height};
  fill(box, " ");
  const Style frame{ftxui::Color::Cyan, true};
  for (auto [side, top, bottom] : {std::tuple(box.take_left(1), "┏", "┗"), {box.take_right(1), "┓", "┛"}}) {
    fill(side.take_top(1), top, frame);
    fill(side.take_bottom(1), bottom, frame);
    fill(side, "┃", frame);
  }
  title(box, heading, true);
  fill(box.take_bottom(1), "━", frame);
  box.take_left(1);
  box.take_right(1);
  return box;
}

void Canvas::notice(Area area, const app::Notice& notice) {
  app::Page page;
  page.heading(notice.title);
  page.note(notice.explanation);
  area.take_left(std::max(1, (area.width - 60) / 2));
  const auto lines = app::page_text(page, std::clamp(area.width - 1, 1, 60));
  area.take_top((area.height - static_cast<int>(lines.size())) / 3);
  for (const app::TextLine& line : lines) {
    Area row = area.take_top(1);
    for (const app::Span& span : line.spans) put(row, span);
  }
}

}  // namespace kcache::tui
