#pragma once

#include <string_view>

#include "cache/snapshot.hpp"

namespace kcache {

// The entry that a person means by an id, a prefix of one, a kernel's name, or the path of one of its files.
// The error lists the candidates when there are several.
[[nodiscard]] Result<const Entry*> select_entry(const Snapshot& cache, std::string_view selector);

// What tells an entry from others of its name: its variant, after the input of a kernel's graph.
[[nodiscard]] std::string distinction(const Snapshot& cache, const Entry& entry);

// "NAME:12" as its name and line. Without a number after the last colon, all of it is the name.
struct Place {
  std::string name;
  std::optional<int> line;

  [[nodiscard]] static Place parse(std::string_view text);
};

}  // namespace kcache
