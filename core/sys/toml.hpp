#pragma once

#include "sys/json.hpp"

namespace kcache {

// For the project's own data files, which the tests prove to parse. As JSON, they need no second set of accessors.
[[nodiscard]] Json parse_toml(std::string_view text);

}  // namespace kcache
