#include "sys/word_filter.hpp"

#include <algorithm>
#include <cstring>
#include <stdexcept>

namespace kcache {
namespace {

constexpr size_t gram_bytes = 4;
constexpr size_t gram_stride = WordFilter::min_word_bytes - gram_bytes + 1;
constexpr size_t max_word_bytes = 12;  // Many words differ only beyond.
constexpr unsigned gram_hash_bits = 16;

// Setting this bit makes capitals small. It also confuses some punctuation, which only lets more through.
constexpr char small_letter_bit = 0x20;

uint32_t gram_at(const char* text) {
  uint32_t gram = 0;
  std::memcpy(&gram, text, gram_bytes);
  return gram | (0x01010101U * small_letter_bit);
}

uint32_t gram_hash(uint32_t gram) { return (gram * 0x9E3779B1U) >> (32 - gram_hash_bits); }

}  // namespace

WordFilter::WordFilter() : bucket_of_hash_(size_t{1} << gram_hash_bits) {}

void WordFilter::add(const std::string& whole_word) {
  const std::string word = whole_word.substr(0, max_word_bytes);
  if (word.size() < min_word_bytes) throw std::logic_error("a word is too short to filter by: " + word);
  if (!words_.insert(word).second) return;
  for (size_t offset = 0; offset < gram_stride; ++offset) {
    uint16_t& bucket = bucket_of_hash_[gram_hash(gram_at(&word[offset]))];
    if (bucket == 0) {
      bucket = static_cast<uint16_t>(buckets_.size());
      buckets_.emplace_back();
    }
    buckets_[bucket].push_back({word, offset, word.back()});
  }
}

bool WordFilter::matches(std::string_view text) const {
  for (size_t at = 0; at + gram_bytes <= text.size(); at += gram_stride) {
    const uint16_t bucket = bucket_of_hash_[gram_hash(gram_at(&text[at]))];
    if (bucket != 0 && has_word_around(text, at, buckets_[bucket])) return true;
  }
  return false;
}

bool WordFilter::has_word_around(std::string_view text, size_t at, const std::vector<Occurrence>& candidates) {
  const auto is_alike = [](char a, char b) { return (a | small_letter_bit) == (b | small_letter_bit); };
  return std::ranges::any_of(candidates, [&](const Occurrence& candidate) {
    const auto& [word, offset, last] = candidate;
    if (offset > at || at - offset + word.size() > text.size()) return false;
    const std::string_view piece = text.substr(at - offset, word.size());
    return is_alike(piece.back(), last) && std::ranges::equal(piece, word, is_alike);
  });
}

}  // namespace kcache
