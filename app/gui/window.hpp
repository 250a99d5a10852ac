#pragma once

#include "session/launch.hpp"

namespace kcache::gui {

// Returns when the window is closed, or the screenshot is written. Throws when there is no display.
void run_window(const app::Launch& launch, const app::WindowOptions& options);

}  // namespace kcache::gui
