#pragma once

#include <string>

#include "model/session.hpp"

namespace kcache::gui {

// The cache's failed and damaged entries, beside a box that explains a pasted log.
class ProblemsView {
 public:
  explicit ProblemsView(model::Session& session) : session_(session) {}
  void draw();

 private:
  void draw_problems();
  void draw_log();

  model::Session& session_;
  std::string log_;
};

}  // namespace kcache::gui
