#pragma once

#include <string>
#include <string_view>

#include "findings/frame.hpp"

// A Python stack as PyTorch stores it, outermost first:
//
//   File "/home/ann/model.py", line 8, in forward
//     return torch.softmax(y, dim=-1)

namespace kcache {

[[nodiscard]] Stack parse_stack(std::string_view text);

// Whether it is part of what kcache puts into a job that it rehearses.
[[nodiscard]] inline bool is_guest_file(std::string_view file) { return file.contains("/kcache_guest/"); }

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
