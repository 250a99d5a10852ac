#pragma once

#include "sys/file.hpp"

namespace kcache::app {

// The call that opens a file at a line in $VISUAL or $EDITOR. Empty when neither is set.
[[nodiscard]] Strings editor_command(const fs::path& file, int line);

}  // namespace kcache::app
