#pragma once

#include <string>

#include "model/session.hpp"

namespace kcache::gui {

// The probes of this machine, beside a compile of a file of the user's choice.
class ToolchainView {
 public:
  explicit ToolchainView(model::Session& session) : session_(session) {}
  void draw();

 private:
  void draw_probes();
  void draw_trial();

  model::Session& session_;

  std::string source_;
  std::string symbol_;
};

}  // namespace kcache::gui
