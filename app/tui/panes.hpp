// The parts that views are made of: a list with a cursor, a page, and code.
#pragma once

#include <climits>

#include "report/page_text.hpp"
#include "session/session.hpp"
#include "tui/canvas.hpp"

namespace kcache::tui {

// A character, or a name: up, down, left, right, pageup, pagedown, home, end, enter, escape, tab, backtab, backspace.
using Key = std::string;

// Where a key moves in a list, if it does.
[[nodiscard]] std::optional<int> step_of(const Key& key, int page_height);

// Edits a line of text at its end. False for a key that is no part of that.
bool edit_line(std::string& text, const Key& key);
void draw_input(Canvas& canvas, Area row, std::string_view text);

class ListPane {
 public:
  bool take(const Key& key);
  void move_to(int row);
  void scroll_to(int row);  // Puts it at the top.

  // `pick` gets a row that was clicked, after the cursor moved there.
  void draw(Canvas& canvas, Area area, int count, const std::function<void(Area row, int index)>& draw_row,
            const std::function<void(int index, bool was_there)>& pick = {});

  [[nodiscard]] int cursor() const { return cursor_; }
  [[nodiscard]] int height() const { return height_; }

 private:
  int cursor_ = 0;
  int top_ = 0;
  int count_ = 0;
  int height_ = 1;
  bool follows_cursor_ = true;
};

// Its cursor goes from line to line and link to link. Enter follows a link, or copies a command.
class PagePane {
 public:
  explicit PagePane(app::Session& session) : session_(session) {}

  // It starts from the top when `title` changes.
  void draw(Canvas& canvas, Area area, const app::Page& page, const std::string& title, bool has_focus);
  void draw_content(Canvas& canvas, Area area, const app::Page& page, bool has_focus);
  bool take(const Key& key);
  void scroll_to_end() { list_.move_to(INT_MAX); }

 private:
  app::Session& session_;
  ListPane list_;
  std::string title_;
  size_t link_ = 0;
  std::vector<app::Link> links_;  // These two of the cursor's line.
  std::string to_copy_;
};

class CodePane {
 public:
  using Pick = std::function<void(int line)>;

  void draw(Canvas& canvas, Area area, const app::Code& code, const app::Highlight& highlight, bool has_focus,
            const Pick& pick = {}, const app::Margin& margin = {});
  // Picks the line that the cursor moves to.
  bool take(const Key& key);
  [[nodiscard]] int line() const { return list_.cursor() + 1; }

 private:
  ListPane list_;
  Pick pick_;
  int shown_revision_ = -1;
  int left_ = 0;
};

}  // namespace kcache::tui
