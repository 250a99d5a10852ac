#pragma once

#include <map>
#include <string>

#include "mapping/line_costs.hpp"
#include "report/code.hpp"
#include "report/page.hpp"

namespace kcache::app {

// A file of the user's model as it is today, with what each of its lines made.
struct ModelFile {
  ModelFile(const Snapshot& cache, std::shared_ptr<const ModelIndex> model, const std::string& recorded_path);

  struct Mark {
    const ModelIndex::Line* line;
    size_t kernels;  // Made by the line itself, and not by functions that it calls.
  };

  // Where a recorded line stands in `code`, or 0.
  [[nodiscard]] int shown_line(const Frame& frame) const;

  std::shared_ptr<const ModelIndex> index;  // The marks point into it.
  std::string path;                         // As recorded.
  fs::path local_path;                      // Empty when it is not on this machine.
  Code code;                                // Only the recorded lines, when the file is not on this machine.
  std::map<int, Mark> marks;
  LineCosts compile_times;
  Span notice;
};

}  // namespace kcache::app
