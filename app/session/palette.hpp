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
};

// Actions and views, the links and texts to copy of the current view, runs, recent caches, and entries.
[[nodiscard]] std::vector<PaletteItem> palette_items(Session& session, std::string_view query);

// With no text, the recent and the usual places, and the demo. Else that path, and what it may be completed to.
[[nodiscard]] std::vector<PaletteItem> places_to_open(const Session& session, const std::string& typed);

}  // namespace kcache::app
