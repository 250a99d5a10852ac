#pragma once

#include <optional>
#include <string>

#include "sys/file.hpp"

namespace kcache {

// Nothing when the variable is unset or empty.
[[nodiscard]] std::optional<std::string> environment_variable(const char* name);

[[nodiscard]] fs::path home_folder();
[[nodiscard]] std::string expand_home(std::string typed);  // A leading "~/", where no shell has seen it.
[[nodiscard]] fs::path user_cache_folder();                // $XDG_CACHE_HOME or its default.

// The folder that Python's tempfile module would use.
[[nodiscard]] fs::path temporary_folder();

// The name that Python's getpass module would give.
[[nodiscard]] std::optional<std::string> user_name();

// The folder above bin/, wherever the running program was unpacked.
[[nodiscard]] fs::path install_prefix();

}  // namespace kcache
