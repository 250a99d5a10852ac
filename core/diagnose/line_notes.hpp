// What a diagnosis has to say at each line of the model.
#pragma once

#include "findings/finding.hpp"

namespace kcache {

struct LineNote {
  enum class Sort : uint8_t { error, graph_break, recompile, fallback, warning };

  Sort sort = Sort::warning;
  Frame line;
  std::string text;
};

using LineNotes = std::map<std::string, std::vector<LineNote>>;  // By file, as recorded.

// A finding is noted at the user's line, and at the line within a library or a callee where it arose.
[[nodiscard]] LineNotes note_lines(std::span<const Finding> findings);

}  // namespace kcache
