#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/select.hpp"

namespace kcache {

// Empty members let everything through.
struct Filter {
  std::vector<Kind> kinds;
  std::vector<State> states;
  std::string text;             // In a name, variant, function, id or path, in either case.
  std::optional<Place> source;  // Of the model. Reads every graph.

  [[nodiscard]] bool empty() const { return kinds.empty() && states.empty() && text.empty() && !source; }
};

// In order of id.
[[nodiscard]] std::vector<EntryIndex> filter_entries(const Snapshot& cache, const Filter& filter);

// Each starts with what is most worth seeing: the largest, slowest, oldest, most damaged, or the first by name.
enum class SortKey : uint8_t { size, time, age, name, kind, state, id };
inline constexpr auto sort_key_names =
    std::to_array<std::string_view>({"size", "time", "age", "name", "kind", "state", "id"});

[[nodiscard]] bool comes_before(const Entry& a, const Entry& b, SortKey key);
void sort_entries(const Snapshot& cache, std::span<EntryIndex> entries, SortKey key);

}  // namespace kcache
