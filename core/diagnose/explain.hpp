#pragma once

#include <span>
#include <vector>

#include "findings/finding.hpp"
#include "sys/file.hpp"

// Naming the causes that a log from any system shows. Errors come before warnings, and the likeliest first. A log in
// which compiling went well gives none.

namespace kcache {

// Of a whole log, one traceback, one logged warning, or an exception's text.
[[nodiscard]] std::vector<Finding> find_causes(std::string_view text);

// Of files as people have them, and of folders. "-" is standard input. Memory does not grow with the logs.
[[nodiscard]] Result<std::vector<Finding>> find_causes_in_files(std::span<const fs::path> logs);

}  // namespace kcache
