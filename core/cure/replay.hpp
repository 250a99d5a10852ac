// Compiling a cached graph afresh in the user's PyTorch. This runs the script that the graph holds.
#pragma once

#include "cache/snapshot.hpp"
#include "host/python.hpp"

namespace kcache {

struct ReplayRequest {
  std::string mode;
  Strings options;  // "epilogue_fusion=False"
  fs::path package;
};

struct Replayed {
  std::string setting;
  Seconds compile_time{};
  double run_milliseconds = 0;
  std::optional<double> difference;  // From the eager outputs, relative. Nothing for a graph with random numbers.
};

struct ReplayResult {
  std::vector<Replayed> rows;  // The graph as it was compiled, and then under the mode and options, if there are any.
  double eager_milliseconds = 0;  // Of the same graph, operator by operator.
  bool has_package = false;       // It was written, loaded back and called.
  std::vector<Finding> findings;
};

// Each setting gets a process and an empty cache of its own, after a warm-up that pays PyTorch's start-up costs.
[[nodiscard]] ReplayResult replay(const Snapshot& cache, const Entry& graph, const ReplayRequest& request,
                                  const Python& python, const Monitor& monitor = {});

// All of Inductor's options with their defaults, or those that a mode sets.
[[nodiscard]] Result<Json> inductor_options(const Python& python, const std::string& mode);

}  // namespace kcache
