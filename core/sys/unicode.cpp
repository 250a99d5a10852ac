#include "sys/unicode.hpp"

#include <utf8proc.h>

#include <algorithm>

#include "sys/passwords.hpp"

namespace kcache {
namespace {

struct Character {
  std::string_view bytes;
  utf8proc_int32_t code;  // Negative for a byte that is not UTF-8.
};

Character take_character(std::string_view& text) {
  utf8proc_int32_t code = -1;
  const auto length = utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
  const Character character{text.substr(0, length > 0 ? static_cast<size_t>(length) : 1), code};
  text.remove_prefix(character.bytes.size());
  return character;
}

bool is_harmful(utf8proc_int32_t code) {
  const bool control = (code < 0x20 && code != '\n' && code != '\t') || (code >= 0x7f && code < 0xa0);
  return control || (code >= 0x202a && code <= 0x202e) || (code >= 0x2066 && code <= 0x2069);
}

}  // namespace

std::string printable(std::string_view text) {
  std::string result;
  result.reserve(text.size());
  while (!text.empty()) {
    const Character character = take_character(text);
    result += is_harmful(character.code) ? "\uFFFD" : character.bytes;
  }
  return result.contains("://") ? without_passwords(result) : result;
}

std::string printable_line(std::string_view text) {
  std::string result = printable(text);
  std::ranges::replace_if(result, [](char c) { return c == '\n' || c == '\t'; }, ' ');
  return result;
}

size_t display_width(std::string_view text) {
  size_t width = 0;
  while (!text.empty()) width += static_cast<size_t>(utf8proc_charwidth(take_character(text).code));
  return width;
}

std::string shorten(std::string_view text, size_t columns) {
  if (display_width(text) <= columns) return std::string(text);
  std::string result;
  for (size_t width = 1;;) {
    const Character character = take_character(text);
    width += static_cast<size_t>(utf8proc_charwidth(character.code));
    if (width > columns) return result + "…";
    result += character.bytes;
  }
}

}  // namespace kcache
