#pragma once

#include "gui/code_view.hpp"
#include "session/session.hpp"

namespace kcache::gui {

// A run's compiles beside what is known of the chosen one, above two of its stages.
class CompilesView {
 public:
  explicit CompilesView(app::Session& session) : session_(session), state_(session.compiles) {}
  void draw();

 private:
  void take_keys();
  void draw_list();
  void draw_row(size_t position);
  void draw_summary();
  void draw_stages();
  void draw_stage(size_t pane);

  app::Session& session_;
  app::CompilesState& state_;
  std::array<CodeView, 2> code_;
  std::optional<app::Link> link_;
  size_t shown_choice_ = SIZE_MAX;
  bool keys_move_in_list_ = true;
};

}  // namespace kcache::gui
