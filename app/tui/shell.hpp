#pragma once

#include "tui/dialogs.hpp"
#include "tui/view.hpp"

namespace kcache::tui {

// Everything on the screen: tabs, the current view, the status and the key hints. It needs no terminal.
class Shell {
 public:
  Shell(app::Session& session, bool has_colour);

  void draw(ftxui::Screen& screen);
  void take(const Key& key);
  // Only right after `draw`, since they act on what was drawn.
  void click(int x, int y) const { mouse_.click(x, y); }
  void wheel(int x, int y, int step) const { mouse_.wheel(x, y, step); }

  [[nodiscard]] bool has_quit() const { return has_quit_; }

 private:
  [[nodiscard]] View& view();
  void draw_tabs(Canvas& canvas, Area row);
  void draw_activity(Canvas& canvas, Area& area);
  void draw_status(Canvas& canvas, Area row);
  void draw_hints(Canvas& canvas, Area row);
  void take_for_filter(const Key& key);

  app::Session& session_;
  bool has_colour_;
  std::map<app::View, std::unique_ptr<View>> views_;
  std::unique_ptr<View> comparison_;
  Dialogs dialogs_{session_};
  PagePane activity_{session_};
  MouseMap mouse_;
  bool is_filtering_ = false;
  bool is_in_activity_ = false;
  bool has_quit_ = false;
};

}  // namespace kcache::tui
