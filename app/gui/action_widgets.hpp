#pragma once

#include <imgui.h>

#include "session/session.hpp"

// The table of actions, as buttons, as a menu and as keys.

namespace kcache::gui {

void action_buttons(app::Session& session, app::View view);
void action_menu(app::Session& session);
void take_action_keys(app::Session& session);

// Whether no text box or dialog has the keyboard.
[[nodiscard]] bool keys_are_free();
[[nodiscard]] bool is_pressed(ImGuiKey key);
[[nodiscard]] bool is_typed(char key);
// Of the arrows, or of h, j, k and l: -1, 0 or 1 on each axis.
[[nodiscard]] ImVec2 arrow_step();

}  // namespace kcache::gui
