#pragma once

#include "session/session.hpp"

namespace kcache::gui {

// What went wrong and how to mend it, beside what it cost in time and on disk.
void draw_overview(app::Session& session);

}  // namespace kcache::gui
