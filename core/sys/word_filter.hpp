#pragma once

#include <cstdint>
#include <set>

#include "sys/text.hpp"

namespace kcache {

// Tells whether a text may have any of a thousand words, in either case, about ten times as fast as an automaton could.
// It looks up four bytes at every third place: a word of six bytes or more cannot slip between two of those.
class WordFilter {
 public:
  static constexpr size_t min_word_bytes = 6;

  WordFilter();

  void add(const std::string& word);

  [[nodiscard]] bool matches(std::string_view text) const;

 private:
  struct Occurrence {
    std::string word;
    size_t offset;  // Of the four bytes in it.
    char last;      // Kept here, since it rules out most texts without a look at the word.
  };

  [[nodiscard]] static bool has_word_around(std::string_view text, size_t at,
                                            const std::vector<Occurrence>& candidates);

  std::set<std::string> words_;
  std::vector<uint16_t> bucket_of_hash_;  // 0 for a hash that no word has.
  std::vector<std::vector<Occurrence>> buckets_{1};
};

}  // namespace kcache
