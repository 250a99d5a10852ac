// What a run was made of, as its traces and its journal state it: all that `diff` compares.
#pragma once

#include "formats/dynamo_graph.hpp"
#include "runs/run.hpp"

namespace kcache {

struct RunSetup {
  // By file and line: those that made an operation, broke a graph or failed to compile. None of PyTorch's own.
  std::map<std::string, std::map<int, Frame>> lines;

  // Those of the lowest rank's graphs, up to a limit. They show what a line computes with.
  std::vector<TracedOperation> operations;

  // Options by their Python names, as they stood at each function's first compile.
  using OptionsByFunction = std::map<std::string, Values>;
  OptionsByFunction configured;
  OptionsByFunction in_keys;  // These show a `mode` too, but only where the cache was asked.

  std::optional<Values> variables;
  std::optional<Values> variables_at_start;
  Values versions;
  Values machine;
  bool has_ended_well = true;  // Otherwise a line may be missing only because it was never reached.

  // `run` was read with the parts of its keys.
  [[nodiscard]] static RunSetup of(const Run& run);
};

}  // namespace kcache
