// What a recording may keep of a job's command and environment. A journal travels with its cache, and a list of
// secret-looking names would always miss one, so only what is known to be harmless stays. The rest becomes "***".
#pragma once

#include "sys/text.hpp"

namespace kcache {

inline constexpr std::string_view hidden_value = "***";

// Keeps programs, scripts and modules, the names of options and variables, numbers, booleans, and paths that exist.
// The text of `sh -c` is taken word by word.
[[nodiscard]] Strings harmless_command(const Strings& command);

// The variables of "NAME=value" texts that bear on compiling.
[[nodiscard]] Values compile_variables(const Strings& environment);

// The recorder's Python half is given these, so they keep to what RE2 and Python's re have in common.
namespace harmless_patterns {

inline constexpr std::string_view compile_variable =
    R"((?:TORCH_|TORCHINDUCTOR_|TORCHDYNAMO_|PYTORCH_|TRITON_|INDUCTOR_|AOT_?INDUCTOR_|AOTI_|CUTLASS_)\w*)"
    R"(|(?:VLLM|SGLANG)_\w*(?:COMPILE|CACHE_ROOT|CACHE_DIR)\w*|ATEN_CPU_CAPABILITY|CC|CXX|(?:OMP|MKL)_NUM_THREADS)"
    R"(|CUDA_(?:HOME|VISIBLE_DEVICES|LAUNCH_BLOCKING)|CUBLAS_WORKSPACE_CONFIG|NVIDIA_TF32_OVERRIDE|PYTHONHASHSEED)";

// A number, a list of numbers or a boolean.
inline constexpr std::string_view plain_value =
    R"((?i)[-+]?\d{1,10}(?:[.,:x]\d{1,10}){0,15}(?:e[-+]?\d{1,3}|[kmgt]i?b?|[shd%])?|true|false|on|off|yes|no|none|)";

// "NAME=value" of a setting whose value is a word or a folder.
inline constexpr std::string_view plain_setting =
    R"((?:TORCH_LOGS|TORCH_CUDA_ARCH_LIST|ATEN_CPU_CAPABILITY|CC|CXX|CUBLAS_WORKSPACE_CONFIG|PYTORCH_\w*ALLOC_CONF)"
    R"(|TORCH\w+_(?:BACKENDS?|SEARCH_SPACE|SOURCES|WORKER_START|MODE))=[\w ,.;:+*'\[\]-]*)"
    R"(|\w+_(?:DIR|ROOT|HOME)=/[\w./-]*)";

// Its value is hidden even where it is a number, or happens to name a file.
inline constexpr std::string_view secret_name = R"((?i).*(?:token|secret|pass|passwd|password|pwd|key|pin))";

}  // namespace harmless_patterns
}  // namespace kcache
