#include "tui/panes.hpp"

#include "sys/unicode.hpp"

namespace kcache::tui {
namespace {

Style style_of(app::Syntax syntax) {
  using ftxui::Color;
  const std::array<Style, 8> styles{{{},
                                     {Color::Magenta},
                                     {Color::Cyan},
                                     {Color::BlueLight},
                                     {Color::Yellow},
                                     {Color::Green},
                                     {.is_dim = true},
                                     {Color::Yellow}}};
  return styles.at(std::to_underlying(syntax));
}

}  // namespace

std::optional<int> step_of(const Key& key, int page_height) {
  constexpr int far = 1 << 29;
  for (const auto& [back, forth, step] :
       {std::tuple("up", "down", 1), {"pageup", "pagedown", std::max(page_height - 1, 1)}, {"home", "end", far}}) {
    if (key == back || key == forth) return key == back ? -step : step;
  }
  return std::nullopt;
}

bool edit_line(std::string& text, const Key& key) {
  if (key == "backspace") {
    while (!text.empty() && (static_cast<unsigned char>(text.back()) & 0xc0U) == 0x80) text.pop_back();
    if (!text.empty()) text.pop_back();
  } else if (key == "clear") {
    text.clear();
  } else if (key.size() == 1 || static_cast<unsigned char>(key.front()) >= 0x80) {
    text += key;
  } else {
    return false;
  }
  return true;
}

void draw_input(Canvas& canvas, Area row, std::string_view text) {
  text.remove_prefix(text.size() - std::min<size_t>(text.size(), std::max(row.width - 1, 0)));
  canvas.put(row, app::Span(text));
  canvas.put(row, " ", {.is_inverted = true});
}

bool ListPane::take(const Key& key) {
  const auto step = step_of(key, height_);
  if (step) move_to(std::clamp(cursor_ + *step, 0, std::max(count_ - 1, 0)));
  return step.has_value();
}

void ListPane::move_to(int row) {
  cursor_ = row;
  follows_cursor_ = true;
}

void ListPane::scroll_to(int row) { move_to(top_ = row); }

void ListPane::draw(Canvas& canvas, Area area, int count, const std::function<void(Area, int)>& draw_row,
                    const std::function<void(int, bool)>& pick) {
  count_ = count;
  height_ = std::max(area.height, 1);
  cursor_ = std::clamp(cursor_, 0, std::max(count - 1, 0));
  if (std::exchange(follows_cursor_, false)) {
    const bool is_far = cursor_ < top_ - 1 || cursor_ > top_ + height_;
    top_ = is_far ? cursor_ - height_ / 3 : std::clamp(top_, cursor_ - height_ + 1, cursor_);
  }
  top_ = std::clamp(top_, 0, std::max(count - height_, 0));

  canvas.mouse.on_wheel(area, [this](int step) { top_ += 3 * step; });
  const Area scrollbar = area.take_right(1);
  if (count > height_ && area.height > 0)
    canvas.fill(scrollbar.row(static_cast<int>(int64_t{top_} * (height_ - 1) / (count - height_))), "▐",
                {.is_dim = true});
  for (int index = top_; index < std::min(count, top_ + area.height); ++index) {
    canvas.mouse.on_click(area.row(index - top_), [this, index, pick] {
      const bool was_there = std::exchange(cursor_, index) == index;
      if (pick) pick(index, was_there);
    });
    draw_row(area.row(index - top_), index);
  }
}

void PagePane::draw(Canvas& canvas, Area area, const app::Page& page, const std::string& title, bool has_focus) {
  if (std::exchange(title_, title) != title) list_.scroll_to(0);
  canvas.title(area, title, has_focus);
  area.take_left(1);
  draw_content(canvas, area, page, has_focus);
}

void PagePane::draw_content(Canvas& canvas, Area area, const app::Page& page, bool has_focus) {
  const auto lines = app::page_text(page, std::max(area.width - 1, 1), app::Overflow::wrap);
  links_.clear();
  to_copy_.clear();
  list_.draw(canvas, area, static_cast<int>(lines.size()), [&](Area row, int index) {
    const bool is_current = has_focus && index == list_.cursor();
    const Area whole_row = row;
    if (is_current) canvas.fill({row.x - 1, row.y, 1, 1}, "▎", style_of(app::Tone::accent));
    for (const app::Span& span : lines[index].spans) {
      const Area taken = canvas.put(row, span);
      if (span.link.to == app::Link::To::nothing) continue;
      canvas.mouse.on_click(taken, [this, link = span.link] { session_.follow(link); });
      if (!is_current) continue;
      if (links_.size() == link_) canvas.mark(taken, true);
      links_.push_back(span.link);
    }
    if (!lines[index].source) return;
    canvas.mouse.on_click(whole_row, [this, text = lines[index].source->text] { session_.copy("the text", text); });
    if (!is_current) return;
    to_copy_ = lines[index].source->text;
    if (row.width > 16) canvas.put_right(row, {"Enter copies", app::Tone::dim});
  });
}

bool PagePane::take(const Key& key) {
  if (list_.take(key)) {
    link_ = 0;
  } else if ((key == "left" || key == "right") && !links_.empty()) {
    link_ = (link_ + (key == "right" ? 1 : links_.size() - 1)) % links_.size();
  } else if (key == "enter" && link_ < links_.size()) {
    session_.follow(links_[link_]);
  } else if (key == "enter" && !to_copy_.empty()) {
    session_.copy("the text", to_copy_);
  } else {
    return false;
  }
  return true;
}

void CodePane::draw(Canvas& canvas, Area area, const app::Code& code, const app::Highlight& highlight, bool has_focus,
                    const Pick& pick, const app::Margin& margin) {
  pick_ = pick;
  if (std::exchange(shown_revision_, highlight.revision) != highlight.revision) {
    if (highlight.lines.empty())
      list_.scroll_to(highlight.target - 1);
    else
      list_.move_to(highlight.target - 1);
  }
  const auto digits = std::to_string(code.line_count()).size();
  const auto draw_line = [&](Area row, int index) {
    const int line = index + 1;
    const bool is_lit = std::ranges::binary_search(highlight.lines, line);
    canvas.put(row, is_lit ? "▶" : " ", style_of(app::Tone::warn));
    const Area number =
        canvas.put(row, fmt::format("{:>{}}", line, digits), style_of(is_lit ? app::Tone::warn : app::Tone::dim));
    if (has_focus && index == list_.cursor()) canvas.mark(number, true);
    row.take_left(1);
    const app::Annotation annotation = margin.of(line);
    Area marks = row.take_left(margin.columns > 0 ? margin.columns + 1 : 0);
    for (const app::Span& mark : annotation.marks)
      canvas.put(marks, mark.text,
                 style_of(annotation.heat > 0.25F && &mark == &annotation.marks.back() ? app::Tone::bad : mark.tone));
    size_t to_skip = left_;
    for (const app::Token& token : code.tokens(line)) {
      const size_t skipped = std::min(to_skip, token.text.size());
      to_skip -= skipped;
      Style style = style_of(token.syntax);
      style.is_bold = is_lit;
      if (row.width > 0) canvas.put(row, token.text.substr(skipped), style);
    }
    row.take_left(2);
    if (row.width > 8) canvas.put_fitted(row, annotation.remark);
  };
  list_.draw(canvas, area, code.line_count(), draw_line, [this](int index, bool) {
    if (pick_) pick_(index + 1);
  });
}

bool CodePane::take(const Key& key) {
  if (key == "left" || key == "right") {
    left_ = std::max(0, left_ + (key == "left" ? -16 : 16));
    return true;
  }
  if (!list_.take(key) && key != "enter") return false;
  if (pick_) pick_(line());
  return true;
}

}  // namespace kcache::tui
