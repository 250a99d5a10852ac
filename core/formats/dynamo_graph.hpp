// The graph that Dynamo captured, as it prints it:
//
//   # File: /home/ann/model.py:12 in forward, code: state = torch.tanh(state @ weight)
//   matmul_7: "f32[8, 64][64, 1]cpu" = state_7 @ l_weight_;  state_7 = None
//   state_8: "f32[8, 64][64, 1]cpu" = torch.tanh(matmul_7);  matmul_7 = None
#pragma once

#include "formats/stack.hpp"

namespace kcache {

struct DynamoGraph {
  size_t operations = 0;
  bool changes_tensors = false;  // Some operation works in place, perhaps on an input.

  // The lines that were traced equally often, and made the most operations.
  struct Repetition {
    Frame line;  // The first of them, and the user's if one is.
    size_t times = 0;
    size_t operations = 0;
  };
  Repetition repetition;

  [[nodiscard]] static DynamoGraph read(std::string_view text);
};

struct TracedOperation {
  Frame line;
  std::string text;
};

// In their order. Those that no line made are left out.
[[nodiscard]] std::vector<TracedOperation> traced_operations(std::string_view graph);

}  // namespace kcache
