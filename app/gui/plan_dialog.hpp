#pragma once

#include "session/session.hpp"

namespace kcache::gui {

// The plan of an eviction, prune or repair, shown before anything is changed.
void draw_plan_dialog(app::Session& session);

}  // namespace kcache::gui
