#pragma once

#include "gui/code_view.hpp"
#include "session/session.hpp"

namespace kcache::gui {

// The user's model beside the generated code. A click on either side lights the other.
class SourceView {
 public:
  explicit SourceView(app::Session& session) : session_(session) {}
  void draw();

 private:
  void draw_model();
  void draw_file_menu();
  void draw_generated();
  void draw_made_entries();
  void draw_stages();
  void take_keys();

  app::Session& session_;
  CodeView model_code_;
  CodeView generated_code_;
  std::vector<CodeView> stage_code_;
  bool keys_move_in_model_ = true;
};

}  // namespace kcache::gui
