#pragma once

#include "model/launch.hpp"

namespace kcache::tui {

[[nodiscard]] bool has_terminal();

// Returns when the user quits. The terminal is restored on every way out but SIGKILL.
void run_terminal_ui(const model::Launch& launch);

}  // namespace kcache::tui
