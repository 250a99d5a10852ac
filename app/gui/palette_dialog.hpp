#pragma once

#include "model/palette.hpp"
#include "model/session.hpp"

namespace kcache::gui {

// The command palette.
class PaletteDialog {
 public:
  void open() { is_open_ = true; }
  void draw(model::Session& session);

 private:
  bool is_open_ = false;
  std::string query_;
  std::vector<model::PaletteItem> items_;
  int cursor_ = 0;
};

// The line of text that an action asks for, and the help.
void draw_prompt_dialog(model::Session& session);
void draw_help_dialog(model::Session& session);

}  // namespace kcache::gui
