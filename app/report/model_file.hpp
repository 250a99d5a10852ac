#pragma once

#include "diagnose/line_notes.hpp"
#include "mapping/line_costs.hpp"
#include "report/code.hpp"

namespace kcache::app {

inline constexpr std::string_view margin_legend =
    "E error · B graph break · R recompile · F fallback · ! other loss · ● kernels · ○ call";

// A file of the user's model as it is today, with what each of its lines made and what the diagnosis says of it.
struct ModelFile {
  ModelFile(const Snapshot& cache, std::shared_ptr<const ModelIndex> model, const std::string& recorded_path,
            const LineNotes& all_notes);

  struct Mark {
    Frame frame;  // As recorded.
    bool has_code = false;
    size_t kernels = 0;  // Made by the line itself, and not by functions that it calls.
    std::vector<LineNote> notes;
  };

  // Where a recorded line stands in `code`, or 0.
  [[nodiscard]] int shown_line(const Frame& frame) const;

  static constexpr int margin_columns = 11;
  [[nodiscard]] Annotation annotation(int shown_line, const LineCosts& costs) const;

  std::shared_ptr<const ModelIndex> index;
  std::string path;     // As recorded.
  fs::path local_path;  // Empty when it is not on this machine.
  Code code;            // Only the recorded lines, when the file is not on this machine.
  std::map<int, Mark> marks;
  Span notice;
};

// All that have a mark: the user's before a library's, and those with notes first.
[[nodiscard]] Strings marked_files(const ModelIndex& index, const LineNotes& notes);

}  // namespace kcache::app
