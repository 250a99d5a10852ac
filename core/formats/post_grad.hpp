#pragma once

#include <optional>
#include <span>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/stack.hpp"
#include "sys/text.hpp"

// The graph that Inductor lowered, as a graph's pickle holds it from PyTorch 2.8 on. A comment stands for the nodes
// below it:
//
//   # File: /home/ann/model.py:7 in scale, code: y = torch.sin(x) * 2
//   sin: "f32[64][1]cpu" = torch.ops.aten.sin.default(arg0_1);  arg0_1 = None

namespace kcache {

class PostGradGraph {
 public:
  // `wrapper` is its generated code, which tells the operations that no kernel computes: library calls and fallbacks.
  explicit PostGradGraph(std::string_view text, std::string_view wrapper = {});

  // Each line of the model once, in order of first appearance.
  [[nodiscard]] const std::vector<Frame>& lines() const { return lines_; }

  // A kernel's list of nodes also has the call that its result goes into. Only a template computes such an operation.
  enum class Calls : uint8_t { left_out, included };
  [[nodiscard]] std::vector<Frame> lines_of(std::span<const std::string> node_names, Calls calls) const;

  // The line of each node of an operation such as "mm", in order. A node with none has an empty one.
  [[nodiscard]] std::vector<Frame> lines_of_operation(std::string_view operation) const;

  // An operation that reads or writes by a tensor of indices, which a kernel checks.
  struct Lookup {
    Frame line;
    std::string table;  // The value that it indexes.
  };
  [[nodiscard]] std::vector<Lookup> lookups() const;

  // Whether all that a line computes is called by the wrapper itself.
  [[nodiscard]] bool is_only_calls(const Frame& line) const;

  // The same, where none of those is a matrix product, a convolution or an attention.
  [[nodiscard]] bool is_only_fallbacks(const Frame& line) const;

  // For a kernel that does not list its nodes: the lines that the data flow connects to `anchor`, without passing a
  // call, and whose operations are in the kernel's name. An anchor that is only a call leads to its inputs.
  [[nodiscard]] std::vector<Frame> guess_lines(std::string_view kernel_name, const Frame& anchor) const;

 private:
  struct Node {
    std::string operation;
    std::string first_argument;
    bool is_called = false;  // By the wrapper.
    std::optional<size_t> line;
    std::vector<size_t> neighbours;  // Its inputs and its users.
  };

  void add_node(std::string_view statement, std::optional<size_t> line);

  std::vector<Frame> lines_;
  std::vector<Node> nodes_;
  std::unordered_map<std::string, size_t> by_name_;
};

// The line of the model that such a comment names. All of PyTorch's graphs have them.
[[nodiscard]] std::optional<Frame> parse_file_comment(std::string_view line);

// As the graph's text states them for a value or an input: numbers or symbols.
[[nodiscard]] std::vector<std::string_view> sizes_in_graph(std::string_view text, std::string_view name);

}  // namespace kcache
