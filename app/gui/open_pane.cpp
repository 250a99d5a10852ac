#include "gui/open_pane.hpp"

#include <imgui_internal.h>

#include "gui/theme.hpp"
#include "gui/widgets.hpp"

namespace kcache::gui {

bool OpenPane::draw() {
  line_input("A folder, archive, redis:// URL or trace; or drop one on the window", path_);
  if (std::exchange(listed_path_, path_) != path_ || ImGui::IsWindowAppearing()) {
    session_.places.list(path_);
    cursor_ = 0;
  }
  const std::vector<app::PaletteItem>& places = session_.places.items();
  const app::PaletteItem* chosen = choice_list(places, cursor_, em(13));
  if (!chosen) return false;
  // While a path is typed, its first line opens it, and the others lead further down.
  if (!path_.empty() && chosen != places.data() && chosen->is_folder) {
    path_ = chosen->label + "/";
    ImGui::ClearActiveID();
    return false;
  }
  chosen->run(session_);
  return true;
}

}  // namespace kcache::gui
