#pragma once

#include <optional>

#include "diagnose/detail.hpp"
#include "report/code.hpp"
#include "report/page.hpp"

namespace kcache::app {

// The selected entry, read in full and ready to draw.
struct Inspection {
  Inspection(SnapshotPtr snapshot, const Entry& entry, CommandFinder& finder);

  // The lines of the model behind a line of `code`.
  [[nodiscard]] std::vector<Frame> model_lines(int code_line) const;

  // The lines of `code` that came from a line of the model, in order.
  [[nodiscard]] std::vector<int> code_lines(const Frame& model_line) const;

  SnapshotPtr cache;
  Detail detail;
  Page page;

  std::string code_file;  // A graph has no code of its own, and shows its wrapper's.
  Code code;
  int first_line = 1;  // Where the code gets interesting, past its imports.
  std::optional<WrapperMap> map;

  // Of a Triton kernel or build: its intermediate code, from the first to the last.
  struct Stage {
    std::string name;
    Code code;
    std::vector<int> origins;  // For each of its lines, that of the kernel's Python, or 0.
  };
  std::vector<Stage> stages;
};

}  // namespace kcache::app
