#pragma once

#include "session/session.hpp"

namespace kcache::gui {

// The live output of what the user started, and then its report.
void draw_activity(app::Session& session);

}  // namespace kcache::gui
