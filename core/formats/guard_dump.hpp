// All guards of a compile, as a tree (torch/_dynamo/guards.py). It is the one record that names the user's classes,
// from 2.9 on:
//
//   | +- GuardManager: source=L['self'], accessed_by=FrameLocalsGuardAccessor(key='self', framelocals_idx=0),
//   type=<class 'model.Net'> | | +- ValueManager: GuardManager: source=L['self']._modules['layers']._modules['0'],
//   type=<class 'model.Block'>
#pragma once

#include "sys/text.hpp"

namespace kcache {

// Modules of one class that are items of lists, such as the layers of a transformer.
struct RepeatedBlocks {
  std::string class_name;  // Empty where PyTorch does not say.
  std::string list;        // The first one's: "L['self']._modules['layers']".
  size_t count = 0;
  size_t variants = 0;       // How many different sets of parameter sizes they have.
  double share = 0;          // Of all guarded tensors.
  bool reads_index = false;  // A Python number differs from block to block.
  bool is_pytorchs = false;  // The class, as TransformerEncoderLayer is.

  // Its class says nothing of what is in it, so the blocks are known by their list.
  [[nodiscard]] bool is_container() const { return is_pytorchs && class_name == "Sequential"; }

  // Of the graph, which would not be compiled again if each variant were compiled once.
  [[nodiscard]] double spared_share() const;
};

struct GuardDump {
  std::string class_name;        // Of `self`, or of the module that PyTorch's own wrapper calls: "Net".
  std::string wrapped_function;  // What the compiled function calls, if it is a decorator's.
  std::map<std::string, int, std::less<>> local_positions;  // Parameters come first, in their order. From 2.7 on.

  [[nodiscard]] static GuardDump read(std::string_view text);
};

// The outermost repeated modules that hold the most tensors. Its count is 0 when there are none.
[[nodiscard]] RepeatedBlocks find_repeated_blocks(std::string_view dump);

}  // namespace kcache
