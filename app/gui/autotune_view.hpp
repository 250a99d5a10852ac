#pragma once

#include "session/session.hpp"

namespace kcache::gui {

// The list of timing tables, the chosen one's choices, and a plot of their time against a parameter.
void draw_autotune(app::Session& session);

}  // namespace kcache::gui
