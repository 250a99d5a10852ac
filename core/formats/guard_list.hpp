// Each guard in the dump of a compile's guards:
//
//   | | +- LENGTH_CHECK: len(L['xs']) == 3      # for x in xs:  # app/model.py:8 in forward
#pragma once

#include "formats/guard.hpp"

namespace kcache {

struct ListedGuard {
  std::string kind;  // "TENSOR_MATCH"
  std::string text;
  Frame line;  // Where the value was used. Its file is only the end of a path.

  // Whether it checks what a guard of another compile checked, whatever the value that it expects.
  [[nodiscard]] bool checks_same_as(const FailedGuard& failed) const;
  // Whether it has the words of that guard.
  [[nodiscard]] bool is_worded_as(const FailedGuard& failed) const;
};

[[nodiscard]] std::vector<ListedGuard> list_guards(std::string_view dump);

// With values named as the user's code does, and without dispatch keys.
[[nodiscard]] std::string readable_guard(std::string_view text);

}  // namespace kcache
