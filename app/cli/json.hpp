#pragma once

#include <span>

#include "cache/stats.hpp"
#include "diagnose/detail.hpp"
#include "sys/json.hpp"

// The JSON members of each value. Scripts rely on them: add, but never rename or remove.

namespace kcache::cli {

inline constexpr int json_schema = 1;

template <class T>
[[nodiscard]] Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}
[[nodiscard]] inline Json or_null(const std::optional<Seconds>& time) { return time ? Json(time->count()) : Json(); }
[[nodiscard]] inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

[[nodiscard]] inline Json id_of(const Entry* entry) { return entry ? Json(entry->id) : Json(); }

[[nodiscard]] Json array_of(const auto& items, const auto& as_json) {
  Json array = Json::array();
  for (const auto& item : items) array.push_back(as_json(item));
  return array;
}

[[nodiscard]] Json ids_json(const Snapshot& cache, std::span<const EntryIndex> entries);
[[nodiscard]] Json entry_json(const Snapshot& cache, const Entry& entry);
[[nodiscard]] Json commands_json(std::span<const Command> commands);
[[nodiscard]] Json findings_json(std::span<const Finding> findings);
[[nodiscard]] Json lines_json(std::span<const FusedLine> lines);
[[nodiscard]] Json cure_json(const Cure& cure);
[[nodiscard]] Json stats_json(const Snapshot& cache, const Stats& stats, std::span<const OtherCache> others);
[[nodiscard]] Json provenance_json(const Snapshot& cache, const Provenance& provenance);
[[nodiscard]] Json detail_json(const Snapshot& cache, const Detail& detail);

}  // namespace kcache::cli
