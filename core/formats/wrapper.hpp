#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "sys/error.hpp"
#include "sys/text.hpp"

// The Python module that defines and launches one graph's kernels (torch/_inductor/codegen/wrapper.py), seen from 2.1
// to 2.14:
//
//   # AOT ID: ['3_forward']
//   async_compile = AsyncCompile()
//   #   %sin : Tensor "f32[64][1]cuda:0"[num_users=1] = call_function[target=torch.ops.aten.sin.default](...)
//   triton_poi_fused_sin_0 = async_compile.triton('triton_poi_fused_sin_0', '''...''')
//   def call(args):
//       triton_poi_fused_sin_0.run(arg0_1, buf0, 64, stream=stream0)
//
// With the option cpp_wrapper, the launches are C++ too, in the literal `cpp_wrapper_src`.

namespace kcache {

struct KernelDefinition {
  std::string name;
  bool is_triton = false;
  std::string source;
  size_t comment_offset = 0;  // The comment block above it starts here; without one, the definition.
  size_t end_offset = 0;
  std::string stated_key;  // PyTorch 2.1 wraps more than bindings around a C++ wrapper, but says its key.
};

struct WrapperInput {
  std::optional<int64_t> position;  // Among the graph's inputs.
  bool is_gradient = false;
  std::ptrdiff_t rank = 0;
  std::string text;  // "f32[32, 64] cuda"
};

struct Wrapper {
  std::string phase;  // forward, backward, inference, or empty when it does not say.
  std::vector<WrapperInput> inputs;
  bool launches_from_cpp = false;
  std::vector<KernelDefinition> kernels;
};

[[nodiscard]] bool is_wrapper(std::string_view code);
[[nodiscard]] Result<Wrapper> read_wrapper(std::string_view code);

// The keys in a text's paths of the form ".../xx/KEY.ext": included headers, GPU binaries, copies of kernels.
[[nodiscard]] Strings mentioned_keys(std::string_view code);

// The GPU binaries that a C++ wrapper loads by their paths, as "xx/KEY.cubin".
[[nodiscard]] Strings loaded_binaries(std::string_view code);

// Where a kernel stands in its wrapper. Lines count from 1.
struct KernelPlace {
  std::string name;
  int first_line = 0;
  int last_line = 0;
  std::vector<int> launches;
  Strings nodes;  // Of the post-grad graph. Only GPU kernels list them.
};

// A call of an operator that Inductor did not generate code for.
struct OperatorCall {
  std::string name;  // As a profile has it: "aten::mm".
  int line = 0;

  // A product, a convolution or an attention. Any other is a fallback.
  [[nodiscard]] bool is_library_kernel() const;
};

struct WrapperOutline {
  std::vector<OperatorCall> calls;
  std::vector<KernelPlace> kernels;  // In the order of Wrapper::kernels.
  int last_call_line = 0;            // What follows is a benchmark, and no part of the model.
};

[[nodiscard]] WrapperOutline outline_wrapper(std::string_view code, const Wrapper& wrapper);

}  // namespace kcache
