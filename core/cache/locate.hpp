#pragma once

#include <string>
#include <vector>

#include "sys/file.hpp"

namespace kcache {

// Where PyTorch would keep its cache for this user: $TORCHINDUCTOR_CACHE_DIR, else the default below.
[[nodiscard]] fs::path pytorch_cache_folder();

// <tmp>/torchinductor_<user>. Precompiled headers go here whatever the variable says.
[[nodiscard]] fs::path default_cache_folder();

struct CachePlace {
  fs::path path;
  std::string description;
  bool exists = false;
  bool is_for_pruning = true;  // Not so for another user's, and the CUDA driver's.
};

// The places where compile caches usually are, PyTorch's own first.
[[nodiscard]] std::vector<CachePlace> usual_cache_places();

}  // namespace kcache
