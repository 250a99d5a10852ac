// The caches and traces that can be opened, for the start screen and the Open dialog.
#pragma once

#include "session/palette.hpp"

namespace kcache::app {

class PlacePicker {
 public:
  explicit PlacePicker(Session& session) : session_(session) {}

  // With no text, the recent and the usual places, and the demo. Else that path, and what it may be completed to. What
  // takes a look at the disk follows after a moment.
  void list(const std::string& typed);

  [[nodiscard]] const std::vector<PaletteItem>& items() const { return items_; }

 private:
  Session& session_;
  std::vector<PaletteItem> items_;
};

}  // namespace kcache::app
