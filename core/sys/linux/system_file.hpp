#pragma once

#include "sys/file.hpp"

namespace kcache {

// For files under /proc, which state no size. Empty when the file cannot be read.
[[nodiscard]] std::string read_system_file(const fs::path& path, size_t max_bytes = max_text_bytes);

}  // namespace kcache
