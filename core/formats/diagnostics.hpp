#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "findings/finding.hpp"

// The errors in a compiler's output, without its warnings and notes:
//
//   a.cpp:15:33: error: 'compile' was not declared in this scope      GCC and clang
//   a.cu(1): error: identifier "factor" is undefined                  nvcc and MSVC
//   /usr/bin/ld: cannot find -lcuda                                   a tool, with no place
//     File "k.py", line 25 ... SyntaxError: invalid syntax             Python, whose innermost frame gives the place

namespace kcache {

struct Diagnostic {
  std::string file;  // Empty when the error has no place.
  int line = 0;
  std::string message;
  std::string text;  // The whole line of output.
};

[[nodiscard]] std::vector<Diagnostic> parse_errors(std::string_view output);

// The first error, and not the thousand warnings around it. `ending` says what happened, for when the output names no
// error.
[[nodiscard]] Finding compile_finding(std::string_view output, std::string_view ending);

}  // namespace kcache
