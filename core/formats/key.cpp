#include "formats/key.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "formats/python_text.hpp"
#include "sys/error.hpp"
#include "sys/text.hpp"

namespace kcache {
namespace {

// As Python's json.dumps writes it with sorted keys.
std::string python_json(const nlohmann::json& value) {
  const auto leaf = [](const nlohmann::json& item) { return item.dump(-1, ' ', true); };
  if (!value.is_structured()) return leaf(value);
  Strings items;
  for (const auto& [name, item] : value.items()) {
    items.push_back((value.is_object() ? leaf(name) + ": " : "") + python_json(item));
  }
  return value.is_object() ? "{" + join(items, ", ") + "}" : "[" + join(items, ", ") + "]";
}

}  // namespace

std::string short_base32(const Digest& digest) {
  constexpr std::string_view alphabet = "abcdefghijklmnopqrstuvwxyz234567";
  std::string text(key_length - 1, ' ');
  for (size_t i = 0; i < text.size(); ++i) {
    const size_t byte = i * 5 / 8;
    const unsigned pair = unsigned{digest[byte]} << 8U | (byte + 1 < digest.size() ? digest[byte + 1] : 0U);
    text[i] = alphabet[pair >> (11 - i * 5 % 8) & 31U];
  }
  return text;
}

std::string pickle_name(const InputFile& content) {
  Sha256 hash;
  // A file that shrinks meanwhile gets a name that matches nothing.
  std::ignore = content.read_blocks(0, [&](std::string_view block) { hash.add(block); });
  return short_base32(hash.finish());
}

std::string CodeHasher::key(std::string_view extra) const {
  Sha256 state = state_;
  if (!extra.empty()) state.add("||").add(extra);
  return "c" + short_base32(state.finish());
}

std::string code_hash(std::string_view code, std::string_view extra) { return CodeHasher(code).key(extra); }

bool key_matches_text(std::string_view key, std::string_view text, std::string_view extra) {
  return key == code_hash(python_strip(text), extra) || key == code_hash(text, extra);
}

bool key_matches_binary(std::string_view key, std::string_view bytes) {
  return key == code_hash(python_bytes_repr(trim(bytes))) || key == code_hash(python_bytes_repr(bytes));
}

std::string system_hash(std::string_view system_json) {
  auto system = nlohmann::json::parse(system_json, nullptr, false);
  if (!system.is_object()) return {};
  system.erase("hash");
  return sha256_hex(python_json(system));
}

bool is_base32(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return (c >= 'a' && c <= 'z') || (c >= '2' && c <= '7'); });
}

bool is_key(std::string_view text, char letter) {
  return text.size() == key_length && text[0] == letter && is_base32(text);
}

bool is_hex(std::string_view text, size_t length) {
  return text.size() == length && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

std::string key_folder(std::string_view key) { return std::string(key.substr(1, 2)); }

std::string key_lock(std::string_view key) { return fmt::format("locks/{}.lock", key); }

}  // namespace kcache
