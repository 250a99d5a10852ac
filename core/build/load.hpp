#pragma once

#include <optional>
#include <string>

#include "build/recipe.hpp"

namespace kcache {

struct LoadResult {
  bool is_loaded = false;
  std::optional<int64_t> returned;
  std::string output;  // What the code printed.
  std::string note;    // Why it was not loaded, where that is no fault.
  std::optional<Finding> finding;
  std::optional<double> milliseconds;  // Of the fastest call, if it was timed.
};

enum class Calls : uint8_t { once, timed };

// Loads a library in a child process, so that a crash is a finding, and calls `symbol`, an `int f(void)`, if there is
// one.
[[nodiscard]] LoadResult load_library(const fs::path& library, const std::string& symbol, Runtime runtime,
                                      const Python& python, const ProcessOptions& options, Calls calls = Calls::once);

// The same for whatever `build` made. A program is started only for the symbol "main". Code for a GPU or NPU that this
// machine lacks is not loaded unless a call is asked for.
[[nodiscard]] LoadResult load_output(const BuildRequest& request, const fs::path& output, const std::string& symbol,
                                     const ProcessOptions& options, Calls calls = Calls::once);

}  // namespace kcache
