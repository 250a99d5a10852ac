#pragma once

#include <string>
#include <string_view>

namespace kcache {

// Text that is safe to show: control characters other than LF and tab, direction overrides, and bytes that are not
// UTF-8 become U+FFFD, and the passwords of URLs become "***".
[[nodiscard]] std::string printable(std::string_view text);

// The same on one line: LF and tab become spaces.
[[nodiscard]] std::string printable_line(std::string_view text);

// Terminal columns that printable text takes.
[[nodiscard]] size_t display_width(std::string_view text);

// Printable text cut to at most `columns`, with an ellipsis where it was cut.
[[nodiscard]] std::string shorten(std::string_view text, size_t columns);

}  // namespace kcache
