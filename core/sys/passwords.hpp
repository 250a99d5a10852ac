// The passwords and tokens of URLs: "redis://ann:PASSWORD@host", "https://TOKEN@host" and "https://host/x?sig=TOKEN".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcache {

// In order, as parts of `text`. A password may hold '@', '/' and ':', so in doubt too much is taken for one.
[[nodiscard]] std::vector<std::string_view> passwords_in(std::string_view text);

// The same for one word that was typed. Its password may hold anything, and its "://" may be mistyped or missing.
[[nodiscard]] std::vector<std::string_view> passwords_in_word(std::string_view word);

// With "***" for each of them.
[[nodiscard]] std::string without_passwords(std::string_view text);

// For a message that may quote a word that was typed, or any part of it.
[[nodiscard]] std::string without_passwords_of(std::string_view word, std::string_view message);

}  // namespace kcache
