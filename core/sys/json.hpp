#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <string>
#include <string_view>

#include "sys/error.hpp"

namespace kcache {

using Json = nlohmann::json;

inline constexpr int max_json_depth = 200;
inline constexpr size_t max_json_values = 5'000'000;

// JSON as Python writes it: the bare words Infinity, -Infinity and NaN become null.
[[nodiscard]] Result<Json> parse_json(std::string_view text);

// Whether it is JSON of that sort, thirty times faster. A cache has two such files for each Triton build.
[[nodiscard]] Result<> check_json(std::string_view text);

// Strict JSON on one line. Bytes that are not UTF-8 become U+FFFD.
[[nodiscard]] std::string dump_json(const Json& value);

// For files that nobody vouches for: a member that is absent or of another type gives null, nothing or "".
[[nodiscard]] const Json& member(const Json& object, std::string_view name);
[[nodiscard]] std::string text_member(const Json& object, std::string_view name);
[[nodiscard]] std::optional<int64_t> integer_member(const Json& object, std::string_view name);
[[nodiscard]] std::optional<double> number_member(const Json& object, std::string_view name);
[[nodiscard]] std::vector<std::string> texts_of(const Json& array);

}  // namespace kcache
