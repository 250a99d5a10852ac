#include "cache/triton_folder.hpp"

#include <algorithm>

#include "formats/serving.hpp"
#include "sys/environment.hpp"

namespace kcache {

fs::path triton_cache_folder() {
  const auto chosen = environment_variable("TRITON_CACHE_DIR");
  return chosen ? (fs::absolute(*chosen) / "").lexically_normal().parent_path() : fs::path();
}

int device_of_kernel(std::string_view code) {
  return parse_number<int>(text_between(text_after(code, "DeviceProperties(type="), "index=", ",")).value_or(0);
}

fs::path builds_folder(const fs::path& root, std::string_view area, int device) {
  const fs::path cache = (root / area / "").parent_path();

  // For their ranks, vLLM and SGLang set the variable themselves.
  fs::path of_rank = cache.parent_path() / "triton_cache";
  const bool is_under_rank = std::ranges::any_of(split(cache.native(), '/'), is_rank_folder);
  if (cache.filename() == "inductor_cache" && (is_under_rank || is_folder(of_rank))) return of_rank;
  if (fs::path chosen = triton_cache_folder(); !chosen.empty()) return chosen;

  fs::path of_sglang = cache.parent_path() / "triton";
  const bool is_sglangs = cache.parent_path().filename().native().contains("sglang") || is_folder(of_sglang) ||
                          (!area.empty() && names_in(cache / "triton", 1).empty());
  if (cache.filename() == "inductor" && is_sglangs) return of_sglang;
  return cache / "triton" / std::to_string(device);
}

}  // namespace kcache
