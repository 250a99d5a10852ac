#pragma once

#include "gui/comparison_view.hpp"
#include "gui/compiles_view.hpp"
#include "gui/entries_view.hpp"
#include "gui/open_pane.hpp"
#include "gui/palette_dialog.hpp"
#include "gui/problems_view.hpp"
#include "gui/source_view.hpp"
#include "gui/toolchain_view.hpp"

namespace kcache::gui {

// Everything inside the window: tabs, the current view and the status line. It needs ImGui, and no display.
class Shell {
 public:
  explicit Shell(app::Session& session);

  // Call before each frame. `scale` is the monitor's; the user's zoom multiplies it.
  void prepare(float scale);
  void draw();

 private:
  void take_keys();
  void draw_top_bar();
  void draw_view();
  void draw_start_screen();
  void draw_status_bar();
  void draw_dialogs();

  app::Session& session_;
  EntriesView entries_;
  SourceView source_;
  ProblemsView problems_{session_};
  ToolchainView toolchain_{session_};
  CompilesView compiles_{session_};
  OpenPane open_pane_;
  ComparisonView comparison_;
  PaletteDialog palette_;
  std::pair<bool, float> applied_theme_;
};

}  // namespace kcache::gui
