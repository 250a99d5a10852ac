#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

// The files that hold one kernel each: a Triton module (xx/KEY.py), or a C++, CUDA or Ascend source (xx/KEY.cpp, .cu).

namespace kcache {

struct TritonModule {
  std::string name;
  std::string heuristic;  // pointwise, reduction, template...
  std::string tile;       // Of a template: "64×64×128".
  bool is_benchmark = false;

  // Equal for modules that differ only in what Triton never sees, and so share their builds.
  uint64_t function_digest = 0;

  // Nothing when the text has no Triton function.
  [[nodiscard]] static std::optional<TritonModule> read(std::string_view code);
};

// What PyTorch hashes after the text of a template candidate. Empty for any other module.
[[nodiscard]] std::string template_key_extra(std::string_view code);

// The settings of a template candidate, as names and the Python text of their values.
[[nodiscard]] Values template_parameters(std::string_view code);

struct NativeSource {
  enum class Role : uint8_t { kernel, isa_probe, npu_kernel };

  Role role = Role::kernel;
  std::string name;       // Its entry point.
  std::string operation;  // Of CUTLASS: "cutlass3x_sm90_tensorop_gemm_...".
  bool has_bindings = false;

  [[nodiscard]] static NativeSource read(std::string_view code);
};

// Equal for a wrapper's literal and for the file that PyTorch made of it by appending Python bindings or commands.
[[nodiscard]] uint64_t kernel_body_digest(std::string_view code);

}  // namespace kcache
