#pragma once

#include "diagnose/passage.hpp"

// What a log says of a cause besides its name: the exception, the values, the user's line.

namespace kcache {

inline constexpr size_t max_evidence_lines = 3;

struct Clue {
  const Signs::Rule* rule = nullptr;
  std::vector<size_t> lines;             // That show the rule's sign.
  LineRange scope;                       // The traceback or the message that they are in.
  const Traceback* traceback = nullptr;  // That they are in, or that follows from them.
  Severity severity = Severity::error;
  bool is_suppressed = false;
};

// The values of the catalogue's [facts].
[[nodiscard]] Values facts_in(const Passage& passage);

// Besides named groups, its arguments are `exception`, and `generated`: the Frame in a file of the cache.
[[nodiscard]] Finding finding_from(const Passage& passage, const Clue& clue, const Values& facts);

}  // namespace kcache
