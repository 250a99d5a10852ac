#pragma once

#include <string>
#include <string_view>
#include <vector>

// A Python stack as PyTorch stores it, outermost first:
//
//   File "/home/ann/model.py", line 8, in forward
//     return torch.softmax(y, dim=-1)

namespace kcache {

struct Frame {
  std::string file;
  int line = 0;
  std::string function;
  std::string code;  // The line's text at the time of the compile.

  [[nodiscard]] std::string short_place() const;  // "model.py:8"
  [[nodiscard]] bool same_place(const Frame& other) const { return line == other.line && file == other.file; }
};

using Stack = std::vector<Frame>;  // Innermost first.

[[nodiscard]] Stack parse_stack(std::string_view text);

// Whose code a file is, from the most to the least interesting.
enum class Owner : uint8_t { user, package, pytorch };
[[nodiscard]] Owner owner_of(std::string_view file);

// The outermost frame of the most interesting owner: the function that was compiled. Null for an empty stack.
[[nodiscard]] const Frame* compiled_frame(const Stack& stack);

// Dynamo compiles what follows a graph break as a function of its own, "torch_dynamo_resume_in_forward_at_18".
struct FunctionName {
  std::string_view function;
  int resumed_after_line = 0;
};
[[nodiscard]] FunctionName parse_function_name(std::string_view name);

// "forward", "forward (after line 18, backward)".
[[nodiscard]] std::string graph_name(std::string_view function, int resumed_after_line, bool is_backward);

}  // namespace kcache
