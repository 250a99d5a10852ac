// The files of assets/. They are compiled in, so that the engine works wherever it is linked.
#pragma once

#include <string_view>
#include <vector>

namespace kcache {

// The text of one, such as "python/replay.py".
[[nodiscard]] std::string_view asset(std::string_view name);

// The texts of all in a folder, in the order of their names.
[[nodiscard]] std::vector<std::string_view> assets_in(std::string_view folder);

}  // namespace kcache
