#include "formats/key_parts.hpp"

#include <algorithm>

#include "formats/key.hpp"
#include "formats/python_text.hpp"

namespace kcache {
namespace {

std::string_view part_name(const std::shared_ptr<const KeyPart>& part) { return part->name; }

}  // namespace

const KeyPart* find_part(const KeyParts& parts, std::string_view name) {
  const auto found = std::ranges::lower_bound(parts, name, {}, part_name);
  return found != parts.end() && (*found)->name == name ? found->get() : nullptr;
}

KeyParts KeyPartPool::read(std::span<const std::string> lines) {
  constexpr size_t name_start = key_length + 2;
  KeyParts parts;
  const std::scoped_lock lock(mutex_);
  for (const std::string& line : lines) {
    const size_t name_end = line.find(": ", name_start);
    if (!line.starts_with('[') || name_end == std::string::npos) continue;
    auto& part = known_[line.substr(0, name_end)];
    if (!part) {
      part = std::make_shared<KeyPart>(line.substr(name_start, name_end - name_start), line.substr(1, key_length - 1),
                                       line.substr(name_end + 2));
    }
    parts.push_back(part);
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
