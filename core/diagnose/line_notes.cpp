#include "diagnose/line_notes.hpp"

#include "findings/wording.hpp"
#include "formats/stack.hpp"

namespace kcache {
namespace {

std::optional<LineNote::Sort> note_sort_of(const Finding& finding) {
  if (finding.severity == Severity::error) return LineNote::Sort::error;
  if (finding.topic == Topic::graph_break) return LineNote::Sort::graph_break;
  if (finding.topic == Topic::recompile) return LineNote::Sort::recompile;
  return finding.severity == Severity::warning ? std::optional(LineNote::Sort::warning) : std::nullopt;
}

}  // namespace

LineNotes note_lines(std::span<const Finding> findings) {
  LineNotes notes;
  for (const Finding& finding : findings) {
    const std::optional<LineNote::Sort> sort = note_sort_of(finding);
    if (!sort) continue;
    std::vector<Frame> lines{finding.place};
    const bool arose_elsewhere = !finding.stack.empty() && !finding.stack.front().same_place(finding.place);
    if (arose_elsewhere && *sort != LineNote::Sort::warning) lines.push_back(finding.stack.front());
    // Beside the line, the function's name says nothing new.
    std::string text = message_of(finding);
    if (const std::string name = fill_text("[[{function}: ]]", finding.arguments); text.starts_with(name))
      text.erase(0, name.size());
    for (const Frame& line : lines) {
      // A path that is not whole names no file to open.
      if (line.line > 0 && line.file.contains('/') && owner_of(line.file) != Owner::pytorch)
        notes[line.file].push_back({*sort, line, text});
    }
  }
  return notes;
}

}  // namespace kcache
