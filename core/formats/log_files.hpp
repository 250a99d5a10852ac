#pragma once

#include "sys/line_reader.hpp"

// Logs as people have them: compressed, in an archive or a folder, in UTF-16, or inside JSON.

namespace kcache {

// Hands over the lines of each log that a path holds, and after them its name. "-" is standard input. In a folder or an
// archive, sources and what is no text are passed over. Fails when there is no text, or some cannot be read.
Result<> read_logs_at(const fs::path& path, const TakeLine& take_line,
                      const std::function<void(const std::string& name)>& end_log);

}  // namespace kcache
