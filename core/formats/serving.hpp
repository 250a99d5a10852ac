// The files that vLLM (vllm/compilation) and SGLang (sglang/srt/compilation) keep around Inductor's cache:
//
//   torch_compile_cache/<hash>/rank_0_0/[backbone/]vllm_compile_cache.py     an index, with absolute paths
//                                                  cache_key_factors.json    what made the hash
//                                                  artifact_*                stand-alone artifacts
//   torch_compile_cache/torch_aot_compile/<hash>/rank_0_0/model
#pragma once
#include "formats/key_parts.hpp"
#include "sys/file.hpp"

namespace kcache {

inline constexpr std::string_view serving_factors_file = "cache_key_factors.json";

// Stands for the value of a factor that is not known to be harmless, such as VLLM_API_KEY.
inline constexpr std::string_view hidden_secret = "a secret";

[[nodiscard]] bool is_rank_folder(std::string_view name);
// The names are exact, since a checkpoint has folders for its ranks too. `model` counts only in an ahead-of-time cache.
[[nodiscard]] bool is_serving_file(std::string_view name, bool is_ahead_of_time);
[[nodiscard]] bool is_serving_artifact(std::string_view name);
// What tells the server that the rest is there.
[[nodiscard]] bool is_serving_index(std::string_view name);

// "env[VLLM_TARGET_DEVICE]", "config_hash". No text among them is a secret.
[[nodiscard]] Result<KeyParts> read_serving_factors(std::string_view text);
// The same file, fit to be handed on. vLLM never reads it.
[[nodiscard]] Result<std::string> factors_without_secrets(std::string_view text);

// The artifacts that an index has vLLM load by absolute path.
[[nodiscard]] Strings indexed_artifacts(std::string_view index);
// The keys of the graphs that an index has vLLM take from Inductor's cache.
[[nodiscard]] Strings indexed_graphs(std::string_view index);
// Whether an index is one whole Python literal. vLLM writes it in place, so a kill or a full disk cuts it.
[[nodiscard]] Result<> check_serving_index(std::string_view index);
// Whether the pickle `model` has its start and its end.
[[nodiscard]] Result<> check_serving_model(const InputFile& model);
// An index for a hash directory that now lies at `folder`.
[[nodiscard]] std::string moved_index(std::string index, std::string_view folder);

}  // namespace kcache
