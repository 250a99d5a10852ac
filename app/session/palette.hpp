// The command palette: whatever can be done or reached from here, by typing a part of its name.
#pragma once

#include <functional>

#include "report/page.hpp"

namespace kcache::app {

class Session;

struct PaletteItem {
  std::string label;
  Span remark;  // Its key, or why it cannot be done.
  std::function<void(Session&)> run;
  bool is_folder = false;  // Of a place to open.
};

// Actions and views, the links and texts to copy of the current view, runs, recent caches, and entries.
[[nodiscard]] std::vector<PaletteItem> palette_items(Session& session, std::string_view query);

}  // namespace kcache::app
