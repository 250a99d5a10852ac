#pragma once

#include <string>

#include "session/session.hpp"

namespace kcache::gui {

// Choosing a cache or trace: the recent and usual places, the demo, or a path, which is completed as it is typed. It is
// the start screen, and the Open dialog.
class OpenPane {
 public:
  explicit OpenPane(app::Session& session) : session_(session) {}

  // True when something was opened.
  bool draw();

 private:
  app::Session& session_;
  std::string path_;
  std::optional<std::string> listed_path_;
  int cursor_ = 0;
};

}  // namespace kcache::gui
