// Which files are the logs of a TORCH_TRACE.
#pragma once

#include <vector>

#include "sys/file.hpp"

namespace kcache {

inline constexpr std::string_view trace_log_prefix = "dedicated_log_torch_trace_";
inline constexpr char trace_separator = ':';  // Between several paths, as in PATH.

// By PyTorch's name for it, or by its first lines.
[[nodiscard]] bool is_trace_log(const fs::path& file);

// The logs in a folder and below it, or the one file, or those of several paths. A log counts once, however many links
// lead to it, and beside its own compressed copy. Throws when there is no such path.
[[nodiscard]] std::vector<fs::path> find_logs(const fs::path& trace);

}  // namespace kcache
