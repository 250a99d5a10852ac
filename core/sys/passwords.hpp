// The passwords and tokens of URLs: "redis://ann:PASSWORD@host", "https://TOKEN@host" and "https://host/x?sig=TOKEN".
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcache {

// In order, as parts of `text`. A password may hold '@', '/' and ':', so in doubt too much is taken for one.
[[nodiscard]] std::vector<std::string_view> passwords_in(std::string_view text);

// With "***" for each of them.
[[nodiscard]] std::string without_passwords(std::string_view text);

// The same for one word that was typed. Its password may hold anything, and its "://" may be mistyped or missing.
[[nodiscard]] std::string word_without_passwords(std::string_view word);

}  // namespace kcache
