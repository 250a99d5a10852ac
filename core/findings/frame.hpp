#pragma once

#include <string>
#include <vector>

namespace kcache {

// A line of Python.
struct Frame {
  std::string file;  // As PyTorch recorded it.
  int line = 0;
  std::string function;
  std::string code;  // The line's text at the time.

  [[nodiscard]] std::string short_place() const;  // "model.py:8"
  [[nodiscard]] bool same_place(const Frame& other) const { return line == other.line && file == other.file; }
  bool operator==(const Frame&) const = default;
};

using Stack = std::vector<Frame>;  // Innermost first.

}  // namespace kcache
