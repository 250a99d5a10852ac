// A compile in the user's words.
#pragma once

#include <span>

#include "formats/trace.hpp"

namespace kcache {

// "LlamaForCausalLM.forward", "step (after line 18)", "step (backward)". Never a decorator's "wrapper", or PyTorch's
// "inner". `class_name` stands in where the trace names no class.
[[nodiscard]] std::string compile_name(const TracedCompile& compile, std::string_view class_name = {});

// Whether the function that Dynamo compiled only passes its arguments on to the user's.
[[nodiscard]] bool is_wrapper(const TracedCompile& compile);

// The innermost line of the user's that led to the stack's first frame. Its file is empty when there is none.
[[nodiscard]] Frame call_site(std::span<const Frame> stack);

}  // namespace kcache
