#include "sys/word_filter.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace kcache {
namespace {

constexpr size_t gram_bytes = 4;
constexpr size_t gram_stride = WordFilter::min_word_bytes - gram_bytes + 1;
constexpr unsigned gram_hash_bits = 17;

// Setting this bit makes capitals small. It also confuses some punctuation, which only lets more through.
constexpr char small_letter_bit = 0x20;

uint32_t gram_at(const char* text) {
  uint32_t gram = 0;
  std::memcpy(&gram, text, gram_bytes);
  return gram | (0x01010101U * small_letter_bit);
}

uint32_t gram_hash(uint32_t gram) { return (gram * 0x9E3779B1U) >> (32 - gram_hash_bits); }

}  // namespace

WordFilter::WordFilter() : is_hash_used_(size_t{1} << gram_hash_bits) {}

void WordFilter::add(const std::string& word) {
  if (word.size() < min_word_bytes) throw std::logic_error("a word is too short to filter by: " + word);
  if (!words_.insert(word).second) return;
  for (size_t offset = 0; offset < gram_stride; ++offset) {
    const uint32_t gram = gram_at(&word[offset]);
    is_hash_used_[gram_hash(gram)] = 1;
    occurrences_.emplace(gram, Occurrence{word, offset});
  }
}

bool WordFilter::matches(std::string_view text) const {
  const uint8_t* is_used = is_hash_used_.data();
  const char* bytes = text.begin();
  const size_t size = text.size();
  for (size_t at = 0; at + gram_bytes <= size; at += gram_stride) {
    if (is_used[gram_hash(gram_at(bytes + at))] != 0 && has_word_around(text, at)) return true;
  }
  return false;
}

bool WordFilter::has_word_around(std::string_view text, size_t at) const {
  const auto is_alike = [](char a, char b) { return (a | small_letter_bit) == (b | small_letter_bit); };
  const auto [first, last] = occurrences_.equal_range(gram_at(&text[at]));
  return std::any_of(first, last, [&](const auto& entry) {
    const auto& [word, offset] = entry.second;
    return offset <= at && std::ranges::equal(text.substr(at - offset, word.size()), word, is_alike);
  });
}

}  // namespace kcache
