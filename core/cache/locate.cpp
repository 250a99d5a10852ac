#include "cache/locate.hpp"

#include <unistd.h>

#include <algorithm>

#include "sys/environment.hpp"
#include "sys/folder_store.hpp"

namespace kcache {

fs::path default_cache_folder() {
  std::string user = user_name().value_or(fmt::format("uid_{}", getuid()));
  std::ranges::replace_if(user, [](char c) { return std::string_view(R"(\/:*?"<>|)").contains(c); }, '_');
  return temporary_folder() / ("torchinductor_" + user);
}

fs::path pytorch_cache_folder() {
  const auto chosen = environment_variable("TORCHINDUCTOR_CACHE_DIR");
  return chosen ? fs::absolute(*chosen) : default_cache_folder();
}

std::vector<CachePlace> usual_cache_places() {
  std::vector<CachePlace> places;
  const auto add = [&](const fs::path& path, const char* description, bool is_for_pruning = true) {
    if (!std::ranges::contains(places, path, &CachePlace::path))
      places.push_back({path, description, is_folder(path), is_for_pruning});
  };
  const auto chosen_or = [](const char* variable, const fs::path& usual) {
    return fs::absolute(environment_variable(variable).value_or(usual));
  };
  if (environment_variable("TORCHINDUCTOR_CACHE_DIR")) add(pytorch_cache_folder(), "$TORCHINDUCTOR_CACHE_DIR");
  add(default_cache_folder(), "PyTorch's default");
  if (const auto triton = environment_variable("TRITON_CACHE_DIR")) add(*triton, "$TRITON_CACHE_DIR");
  add(fs::path(environment_variable("TRITON_HOME").value_or(home_folder())) / ".triton/cache", "Triton's default");
  add(environment_variable("VLLM_CACHE_ROOT").value_or(user_cache_folder() / "vllm"), "vLLM's");
  add(environment_variable("SGLANG_CACHE_DIR").value_or(home_folder() / ".cache/sglang"), "SGLang's");
  add(chosen_or("TORCH_EXTENSIONS_DIR", user_cache_folder() / "torch_extensions"), "C++ extensions");
  if (const auto helion = environment_variable("HELION_CACHE_DIR")) add(*helion, "Helion's");
  add(chosen_or("FLASHINFER_WORKSPACE_BASE", home_folder()) / ".cache/flashinfer", "FlashInfer's");
  add(chosen_or("DG_JIT_CACHE_DIR", home_folder() / ".deep_gemm"), "DeepGEMM's");
  add(chosen_or("TILELANG_CACHE_DIR", home_folder() / ".tilelang/cache"), "TileLang's");
  add(chosen_or("CUDA_CACHE_PATH", home_folder() / ".nv/ComputeCache"), "the CUDA driver's", false);
  Strings names = names_in(temporary_folder(), 100'000);
  std::ranges::sort(names);
  for (const std::string& name : names) {
    if (name.starts_with("torchinductor_")) add(temporary_folder() / name, "another user's", false);
  }
  return places;
}

}  // namespace kcache
