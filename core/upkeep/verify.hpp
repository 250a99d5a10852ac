#pragma once

#include <optional>
#include <vector>

#include "cache/snapshot.hpp"
#include "upkeep/pickle_hashes.hpp"

// Finding damage: by key where a file has one that can be checked, and by structure where not. A missing part that
// PyTorch makes again, stripped IR and stale absolute paths are not damage, and neither is a file that is being
// written.

namespace kcache {

[[nodiscard]] inline bool is_damage(const Finding& finding) {
  return is_one_of(finding.cause, {"cache-corrupt", "cache-entry-missing", "stale-lock"});
}

[[nodiscard]] inline bool is_unreadable(const Finding& finding) { return finding.cause == "cache-not-readable"; }

// Damage, and the files that the scan did not know to be unreadable. Each finding names its entry and file, and one of
// damage says what PyTorch would do about it.
[[nodiscard]] std::vector<Finding> verify_entry(const Snapshot& cache, const Entry& entry);

// Every entry, or those given. Also reports what could not be read.
[[nodiscard]] std::vector<Finding> verify(const Snapshot& cache,
                                          const std::optional<std::vector<EntryIndex>>& only = {},
                                          const Monitor& monitor = {}, const SoundPickles& hashed = {});

}  // namespace kcache
