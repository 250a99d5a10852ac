// The caches that lie inside a root: PyTorch's temporary ones, and those of vLLM's and SGLang's ranks.
#pragma once
#include <span>

#include "cache/draft.hpp"

namespace kcache {

struct Whereabouts {
  size_t cache_depth = 0;  // How many parts of the path lead to the innermost cache.

  // Of a directory under a rank's, outside any cache: its hash directory, with a closing slash, and the hash.
  std::string serving_area;
  std::string_view serving_key;

  [[nodiscard]] static Whereabouts of(std::span<const std::string_view> parts, std::string_view root_name);
};

// The same for an Inductor cache and the Triton cache beside it. A clue never leads out of its scope.
[[nodiscard]] std::string_view link_scope(std::string_view area);

// Makes each hash directory one unit: its `serving` entry uses all that the directory's caches hold.
void gather_units(Drafts& drafts);

// Whether the root is the cache that an entry belongs to, and not just some folder above it.
[[nodiscard]] bool lies_in_own_root(const Entry& entry, std::string_view root_name);

}  // namespace kcache
