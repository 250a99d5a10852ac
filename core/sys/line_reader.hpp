#pragma once

#include <functional>
#include <string_view>

#include "sys/file.hpp"

namespace kcache {

inline constexpr size_t max_line_bytes = 16 << 10;
inline constexpr uint64_t max_expanded_bytes = uint64_t{2} << 30;  // Of a gzipped file.

// Hands over each line that is not empty of a file, gzipped or of any size; "-" is standard input. A line ends at
// LF or CR, and of a longer one only the first `max_bytes` are kept.
Result<> read_lines(const fs::path& path, const std::function<void(std::string_view)>& take,
                    size_t max_bytes = max_line_bytes);

// The copy appears whole or not at all. What is gzipped already is unpacked first.
Result<> copy_gzipped(const fs::path& from, const fs::path& to);

}  // namespace kcache
