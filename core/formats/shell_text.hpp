// The text that a command gives to a shell: `bash -c TEXT`.
#pragma once

#include <optional>

#include "sys/text.hpp"

namespace kcache {

// Which word of a command is such a text.
[[nodiscard]] std::optional<size_t> find_shell_text(const Strings& command);

// The words of each simple command, as parts of `text` and with their quotes. What lies between them is white space
// and operators. Nothing is expanded.
[[nodiscard]] std::vector<std::vector<std::string_view>> simple_commands(std::string_view text);

}  // namespace kcache
