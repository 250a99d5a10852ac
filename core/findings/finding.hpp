#pragma once

#include <optional>
#include <string>
#include <vector>

#include "sys/text.hpp"
#include "sys/units.hpp"

namespace kcache {

// Something that is wrong, or worth knowing. Any layer names the cause; `insight` words the remedy.
struct Finding {
  std::string cause;  // An id from assets/causes.toml.
  std::string message;
  std::string remedy;
  std::vector<std::string> evidence;
  std::string entry;
  std::string file;  // Relative to the cache's root.
  Values values;     // For the placeholders in the remedy.
  std::string log;   // All that a tool printed. `insight` may find a more exact cause in it.

  std::optional<Seconds> cost;  // In compile time.
  std::string model_file;       // With `model_line`, the place in the user's code, as PyTorch recorded it.
  int model_line = 0;
  std::string fix;  // Python to paste. It closes the remedy.
};

}  // namespace kcache
