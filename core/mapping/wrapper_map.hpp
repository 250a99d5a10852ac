#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cache/snapshot.hpp"
#include "formats/graph.hpp"
#include "formats/post_grad.hpp"
#include "formats/wrapper.hpp"

namespace kcache {

// A line of the model that went into generated code.
struct FusedLine {
  Frame frame;
  bool is_guess = false;  // Matched by operation names and data flow, since a CPU kernel does not list its nodes.
};

// Adds lines that are not there yet, and keeps them in order of file and line.
void merge_lines(std::vector<FusedLine>& lines, std::span<const FusedLine> more);

// The innermost frame that is not PyTorch's own: for `self.up(x)`, that line rather than one in nn.Linear.
[[nodiscard]] std::vector<FusedLine> innermost_line(const Stack& stack);

struct MappedCall : OperatorCall {
  std::vector<FusedLine> lines;  // One, if it is known.
};

// `stack_at` gives what PyTorch stored for a line of the wrapper. That is often the stack of a call's input.
[[nodiscard]] std::vector<MappedCall> map_calls(std::span<const OperatorCall> calls, const PostGradGraph& graph,
                                                const std::function<Stack(int line)>& stack_at);

struct MappedKernel {
  KernelPlace place;
  std::vector<EntryIndex> entries;
  std::vector<Stack> stacks;  // One for each launch that has one.
  std::vector<FusedLine> lines;
};

// One wrapper, joined with what its graph knows about the model.
class WrapperMap {
 public:
  // `graph` may be null: the map then knows the kernels, and no line of the model.
  WrapperMap(const Snapshot& cache, const Entry& wrapper, const Entry* graph);
  // From the graph's own copy of its wrapper, for a store that has no other. Its kernels have no entries.
  WrapperMap(const Snapshot& cache, const Entry& graph);

  [[nodiscard]] const std::string& code() const { return code_; }

  [[nodiscard]] const std::vector<MappedKernel>& kernels() const { return kernels_; }
  [[nodiscard]] const std::vector<MappedCall>& calls() const { return calls_; }
  [[nodiscard]] const std::vector<FusedLine>& all_lines() const { return all_lines_; }

  // The kernel that is defined or launched on a line of the wrapper.
  [[nodiscard]] const MappedKernel* kernel_at(int line) const;

  // Empty outside kernels and the `call` function.
  [[nodiscard]] Stack stack_at(int line) const;

  // Where the model is first seen.
  [[nodiscard]] Stack first_stack() const;

  // The stacks of all launches and library calls, with the wrapper's lines that each covers.
  struct Stretch {
    int first_line;
    int last_line;
    const Stack* stack;
  };
  [[nodiscard]] std::vector<Stretch> stretches() const;

 private:
  void join(const Snapshot& cache, const Entry* wrapper, const std::optional<GraphFile>& graph_file);
  [[nodiscard]] Stack linemap_stack(int line) const;

  std::string code_;
  std::vector<LineStart> linemap_;
  int last_call_line_ = 0;
  std::vector<MappedKernel> kernels_;
  std::vector<MappedCall> calls_;
  std::vector<FusedLine> all_lines_;
};

}  // namespace kcache
