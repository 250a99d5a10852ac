#pragma once

#include "session/session.hpp"

namespace kcache::gui {

// A flame chart above the selected bar's details. The wheel zooms, and dragging pans.
void draw_timeline(app::Session& session);

}  // namespace kcache::gui
