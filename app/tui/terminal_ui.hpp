#pragma once

#include "session/launch.hpp"

namespace kcache::tui {

[[nodiscard]] bool has_terminal();

// Returns when the user quits. The terminal is restored on every way out but SIGKILL.
void run_terminal_ui(const app::Launch& launch);

}  // namespace kcache::tui
