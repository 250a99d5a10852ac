// The functions that a cache's jobs are compiling just now, from the traces that they are writing.
#pragma once

#include "runs/phases.hpp"
#include "sys/folder_store.hpp"

namespace kcache {

struct LiveFunction {
  int pid = 0;
  std::optional<int> rank;
  std::string name;
  Frame place;
  Phase phase = Phase::dynamo;
  Seconds age{};  // Of its compile.
};

// Of the recordings that go on, on any node, and of this machine's jobs that were given a TORCH_TRACE. Oldest first.
[[nodiscard]] std::vector<LiveFunction> live_functions(const Store& root);

}  // namespace kcache
