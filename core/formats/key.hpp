#pragma once

#include <string>
#include <string_view>

#include "sys/file.hpp"
#include "sys/hash.hpp"

// The names that PyTorch gives to content (torch/_inductor/codecache.py), and that Triton gives to builds.

namespace kcache {

inline constexpr size_t key_length = 52;

// 51 characters of lower-case base32.
[[nodiscard]] std::string short_base32(const Digest& digest);
[[nodiscard]] std::string pickle_name(const InputFile& content);

// The key of `code`; `extra` is what else it depends on, such as its compile command.
[[nodiscard]] std::string code_hash(std::string_view code, std::string_view extra = {});

// Keys of one text under many extras, hashing the text once.
class CodeHasher {
 public:
  explicit CodeHasher(std::string_view code) { state_.add(code); }
  [[nodiscard]] std::string key(std::string_view extra) const;

 private:
  Sha256 state_;
};

// Early releases hash a text as it is, and later ones strip it first, so both are tried.
[[nodiscard]] bool key_matches_text(std::string_view key, std::string_view text, std::string_view extra = {});

// The same for a GPU binary, which is hashed as Python would print it.
[[nodiscard]] bool key_matches_binary(std::string_view key, std::string_view bytes);

// The name of a timing table: from its `system` object, given as JSON.
[[nodiscard]] std::string system_hash(std::string_view system_json);

// `letter` is c for code, f for graphs and a for autograd records.
[[nodiscard]] bool is_key(std::string_view text, char letter = 'c');
[[nodiscard]] bool is_base32(std::string_view text);
[[nodiscard]] bool is_hex(std::string_view text, size_t length);

// The folder that holds a key's files, and the lock that guards them. Both are relative to the cache's root.
[[nodiscard]] std::string key_folder(std::string_view key);
[[nodiscard]] std::string key_lock(std::string_view key);

}  // namespace kcache
