#pragma once

#include <vector>

#include "findings/finding.hpp"
#include "sys/file.hpp"

// Naming the cause in an error log from any system. Findings come likeliest first; a log with no known cause gives
// none.

namespace kcache {

// "-" is standard input. Memory does not grow with the log.
[[nodiscard]] Result<std::vector<Finding>> explain_file(const fs::path& log);
[[nodiscard]] std::vector<Finding> explain_text(std::string_view log);

}  // namespace kcache
