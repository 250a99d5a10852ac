#pragma once

#include <optional>
#include <string>

#include "host/python.hpp"

// Which CUTLASS operations PyTorch would consider for a matrix product.

namespace kcache {

struct GemmProblem {
  int architecture = 0;  // Of the GPU.
  std::string dtype;     // A torch type's name, or A's and B's with a comma between.
  std::string shape;     // "MxNxK", of contiguous matrices; may be empty.
};

struct CutlassFit {
  int architecture = 0;  // The generator's, which is rounded down.
  std::string accumulator;
  int alignment = 0;                  // In elements.
  std::optional<Strings> operations;  // By name. Nothing without CUTLASS.
  std::optional<Finding> finding;     // Why there are none.
};

// The generator runs once for each checkout, architecture and CUDA version; its list is kept in the user's cache
// folder. Throws when PyTorch would not take the problem.
[[nodiscard]] CutlassFit fit_cutlass(const GemmProblem& problem, const Python& python, const Monitor& monitor = {});

}  // namespace kcache
