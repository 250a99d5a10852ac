#pragma once

#include <string>

#include "session/session.hpp"

namespace kcache::gui {

// The probes of this machine, beside a compile of a file of the user's choice.
class ToolchainView {
 public:
  explicit ToolchainView(app::Session& session) : session_(session) {}
  void draw();

 private:
  void draw_probes();
  void draw_trial();

  app::Session& session_;

  std::string source_;
  std::string symbol_;
};

}  // namespace kcache::gui
