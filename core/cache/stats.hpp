#pragma once

#include <optional>
#include <vector>

#include "cache/locate.hpp"
#include "cache/snapshot.hpp"

namespace kcache {

struct Total {
  size_t entries = 0;
  size_t files = 0;
  uint64_t bytes = 0;
  std::optional<Seconds> compile_time;  // Of graphs: theirs includes their kernels', and is part of autograd's.

  void add(const Entry& entry);
};

struct Stats {
  Total all;
  std::vector<std::pair<Kind, Total>> kinds;                      // Largest first.
  std::vector<std::pair<const ModelFunction*, Total>> functions;  // Largest first. A shared entry counts once.
  std::array<size_t, state_names.size()> states{};
};

[[nodiscard]] Stats compute_stats(const Snapshot& cache);

struct OtherCache {
  CachePlace place;
  uint64_t bytes = 0;
};

// Through links too. A folder lies within itself.
[[nodiscard]] bool is_within(const fs::path& path, const fs::path& folder);

// The compile caches outside the root that this user can read.
[[nodiscard]] std::vector<OtherCache> other_caches(const fs::path& root);

}  // namespace kcache
