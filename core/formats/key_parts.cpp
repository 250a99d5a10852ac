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

KeyParts KeyPartPool::pooled(std::span<const std::string_view> lines, std::string (*decode)(std::string_view)) {
  constexpr size_t name_start = key_length + 2;
  std::vector<std::pair<std::string_view, std::string_view>> by_name;  // A part's name, and its line.
  for (const std::string_view line : lines) {
    const size_t name_end = line.find(": ", name_start);
    if (line.starts_with('[') && name_end != std::string::npos)
      by_name.emplace_back(line.substr(name_start, name_end - name_start), line);
  }
  std::ranges::sort(by_name);

  KeyParts parts;
  parts.reserve(by_name.size());
  const std::scoped_lock lock(mutex_);
  for (const auto& [name, line] : by_name) {
    const std::string_view start = line.substr(0, name_start + name.size());
    auto known = known_.find(start);
    if (known == known_.end()) {
      const std::string hash(line.substr(1, key_length - 1));
      const auto part = std::make_shared<KeyPart>(std::string(name), hash, decode(line.substr(start.size() + 2)));
      known = known_.emplace(line_starts_.emplace_back(start), part).first;
    }
    parts.push_back(known->second);
  }
  return parts;
}

KeyParts KeyPartPool::read(std::span<const std::string> lines) {
  const std::vector<std::string_view> views(lines.begin(), lines.end());
  return pooled(views, [](std::string_view text) { return std::string(text); });
}

KeyParts KeyPartPool::read_json(std::string_view list) {
  std::vector<std::string_view> lines;
  for (size_t start = list.find_first_of("\"]"); start != std::string_view::npos && list[start] == '"';) {
    const size_t end = closing_quote(list, start);
    if (end == std::string_view::npos) break;
    lines.push_back(list.substr(start + 1, end - start - 1));
    start = list.find_first_of("\"]", end + 1);
  }
  return pooled(lines, [](std::string_view escaped) {
    const Json text = parse_json(fmt::format("\"{}\"", escaped)).value_or(Json());
    return text.is_string() ? text.get<std::string>() : std::string(escaped);
  });
}

Values tensor_fields(std::string_view text) {
  Values fields;
  if (!text.starts_with("TensorMetadata(")) return fields;
  for (const std::string_view item : bracketed_items(text))
    fields.emplace(leading_identifier(item), text_after(item, "="));
  return fields;
}

}  // namespace kcache
