// The files of assets/. They are compiled in, so that the engine works wherever it is linked.
#pragma once

#include <map>
#include <string_view>

namespace kcache {

// The text of one, such as "python/replay.py".
[[nodiscard]] std::string_view asset(std::string_view name);

// The texts of all in a folder, by their names within it.
[[nodiscard]] std::map<std::string_view, std::string_view> assets_in(std::string_view folder);

}  // namespace kcache
