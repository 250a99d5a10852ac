#pragma once

#include "session/palette.hpp"
#include "session/session.hpp"

namespace kcache::gui {

// The command palette.
class PaletteDialog {
 public:
  void open() { is_open_ = true; }
  void draw(app::Session& session);

 private:
  bool is_open_ = false;
  std::string query_;
  std::vector<app::PaletteItem> items_;
  int cursor_ = 0;
};

// The line of text that an action asks for, and the help.
void draw_prompt_dialog(app::Session& session);
void draw_help_dialog(app::Session& session);

}  // namespace kcache::gui
