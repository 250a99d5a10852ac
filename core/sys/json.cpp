#include "sys/json.hpp"

#include <simdjson.h>

namespace kcache {

Result<Json> parse_json(std::string_view text) {
  std::string strict;
  strict.reserve(text.size());
  int depth = 0;
  size_t values = 0;
  bool in_string = false;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (in_string) {
      if (c == '\\' && i + 1 < text.size()) strict += text[i++];
      in_string = c != '"';
    } else if (c == 'I' || c == 'N' || text.substr(i).starts_with("-I")) {
      const std::string_view word = text.substr(i, text.find_first_of(",]} \r\n", i) - i);
      if (word != "Infinity" && word != "-Infinity" && word != "NaN") return fail("it is not valid JSON");
      strict += "null";
      i += word.size() - 1;
      continue;
    } else {
      in_string = c == '"';
      depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
      values += static_cast<size_t>(c == ',' || c == '[' || c == '{');
      if (values > max_json_values) return fail("it has more than {} values", max_json_values);
      if (depth > max_json_depth) return fail("it nests deeper than {}", max_json_depth);
    }
    strict += text[i];
  }
  Json value = Json::parse(strict, nullptr, false);
  if (value.is_discarded()) return fail("it is {}", text.empty() ? "empty" : "cut short, or not valid JSON");
  return value;
}

Result<> check_json(std::string_view text) {
  constexpr size_t max_quick_bytes = 1 << 20;  // The parser keeps several times this for as long as its thread lives.
  thread_local simdjson::dom::parser strict(max_quick_bytes);
  if (strict.parse(text.begin(), text.size()).error() == simdjson::SUCCESS) return {};
  return parse_json(text).transform([](const Json&) {});
}

std::string dump_json(const Json& value) { return value.dump(-1, ' ', false, Json::error_handler_t::replace); }

const Json& member(const Json& object, std::string_view name) {
  static const Json null;
  const auto found = object.find(name);
  return found == object.end() ? null : *found;
}

std::string text_member(const Json& object, std::string_view name) {
  const Json& value = member(object, name);
  return value.is_string() ? value.get<std::string>() : "";
}

std::optional<int64_t> integer_member(const Json& object, std::string_view name) {
  const Json& value = member(object, name);
  return value.is_number_integer() ? std::optional(value.get<int64_t>()) : std::nullopt;
}

std::optional<double> number_member(const Json& object, std::string_view name) {
  const Json& value = member(object, name);
  return value.is_number() ? std::optional(value.get<double>()) : std::nullopt;
}

std::vector<std::string> texts_of(const Json& array) {
  std::vector<std::string> texts;
  for (const Json& item : array) {
    if (item.is_string()) texts.push_back(item.get<std::string>());
  }
  return texts;
}

}  // namespace kcache
