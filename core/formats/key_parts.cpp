#include "formats/key_parts.hpp"

#include <algorithm>

#include "formats/key.hpp"
#include "formats/python_text.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

std::string_view part_name(const std::shared_ptr<const KeyPart>& part) { return part->name; }

// Of the JSON string that opens at `start`.
size_t closing_quote(std::string_view json, size_t start) {
  for (size_t quote = json.find('"', start + 1); quote != std::string_view::npos; quote = json.find('"', quote + 1)) {
    const size_t backslashes = quote - 1 - json.find_last_not_of('\\', quote - 1);
    if (backslashes % 2 == 0) return quote;
  }
  return std::string_view::npos;
}

}  // namespace

const KeyPart* find_part(const KeyParts& parts, std::string_view name) {
  const auto found = std::ranges::lower_bound(parts, name, {}, part_name);
  return found != parts.end() && (*found)->name == name ? found->get() : nullptr;
}

void KeyPartPool::add(KeyParts& parts, std::string_view line,
                      const std::function<std::string(std::string_view)>& decode) {
  constexpr size_t name_start = key_length + 2;
  const size_t name_end = line.find(": ", name_start);
  if (!line.starts_with('[') || name_end == std::string::npos) return;
  Part& part = known_[std::string(line.substr(0, name_end))];
  if (!part) {
    part = std::make_shared<KeyPart>(std::string(line.substr(name_start, name_end - name_start)),
                                     std::string(line.substr(1, key_length - 1)), decode(line.substr(name_end + 2)));
  }
  parts.push_back(part);
}

KeyParts KeyPartPool::read(std::span<const std::string> lines) {
  KeyParts parts;
  const std::scoped_lock lock(mutex_);
  for (const std::string& line : lines) add(parts, line, [](std::string_view text) { return std::string(text); });
  std::ranges::sort(parts, {}, part_name);
  return parts;
}

KeyParts KeyPartPool::read_json(std::string_view list) {
  const auto decode = [](std::string_view escaped) {
    const Json text = parse_json(fmt::format("\"{}\"", escaped)).value_or(Json());
    return text.is_string() ? text.get<std::string>() : std::string(escaped);
  };
  KeyParts parts;
  const std::scoped_lock lock(mutex_);
  for (size_t start = list.find_first_of("\"]"); start != std::string_view::npos && list[start] == '"';) {
    const size_t end = closing_quote(list, start);
    if (end == std::string_view::npos) break;
    add(parts, list.substr(start + 1, end - start - 1), decode);
    start = list.find_first_of("\"]", end + 1);
  }
  std::ranges::sort(parts, {}, part_name);
  return parts;
}

Values tensor_fields(std::string_view text) {
  Values fields;
  if (!text.starts_with("TensorMetadata(")) return fields;
  for (const std::string_view item : bracketed_items(text))
    fields.emplace(leading_identifier(item), text_after(item, "="));
  return fields;
}

}  // namespace kcache
