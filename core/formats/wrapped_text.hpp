#pragma once

#include "sys/text.hpp"

namespace kcache {

// A paste from a terminal is broken at the terminal's width, even inside words. This joins such lines again, and leaves
// any other text as it is.
[[nodiscard]] Strings unwrapped(Strings lines);

}  // namespace kcache
