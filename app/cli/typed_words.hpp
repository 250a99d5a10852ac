#pragma once

#include "sys/text.hpp"

// What people type, where it differs from the grammar.

namespace kcache::cli {

// The name that was most likely meant, if any is close.
[[nodiscard]] std::optional<std::string> closest_name(std::string_view typed, const Strings& names);

// A shell makes `--trace *.log` into many words. This makes them one value again.
[[nodiscard]] Strings with_traces_joined(const Strings& words);

}  // namespace kcache::cli
