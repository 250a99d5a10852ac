#pragma once

#include "model/session.hpp"

namespace kcache::gui {

// A flame chart above the selected bar's details. The wheel zooms, and dragging pans.
void draw_timeline(model::Session& session);

}  // namespace kcache::gui
