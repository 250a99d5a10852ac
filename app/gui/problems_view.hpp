#pragma once

#include <string>

#include "session/session.hpp"

namespace kcache::gui {

// The cache's failed and damaged entries, beside a box that explains a pasted log.
class ProblemsView {
 public:
  explicit ProblemsView(app::Session& session) : session_(session) {}
  void draw();

 private:
  void draw_problems();
  void draw_log();

  app::Session& session_;
  std::string log_;
};

}  // namespace kcache::gui
