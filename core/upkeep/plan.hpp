#pragma once

#include <optional>
#include <vector>

#include "cache/snapshot.hpp"
#include "host/usage.hpp"

// Deciding what to remove. Nothing here changes a file, so a preview is the very plan that is then applied.

namespace kcache {

enum class SkipReason : uint8_t { locked, in_use, recent, changed, unknown };
inline constexpr auto skip_reason_names =
    std::to_array<std::string_view>({"locked", "in-use", "recent", "changed", "unknown"});
[[nodiscard]] inline std::string_view name_of(SkipReason reason) {
  return skip_reason_names.at(std::to_underlying(reason));
}

struct Skip {
  EntryIndex entry;
  SkipReason reason;
};

struct Restoration {
  std::string path;
  std::string content;
};

struct Step {
  EntryIndex entry = 0;
  std::vector<const File*> removals;  // In the snapshot. Of those that always stay, only a stale lock.
  std::vector<Restoration> restorations;
  bool is_whole = false;   // Nothing but its lock stays.
  bool strips_ir = false;  // Of a Triton build that stays, whose group file must then list less.

  [[nodiscard]] uint64_t bytes() const;
};

struct Plan {
  enum class Purpose : uint8_t { evict, prune, repair };

  Purpose purpose = Purpose::evict;
  std::vector<Step> steps;  // Users before what they use.
  std::vector<Skip> skipped;
  Strings folders;  // Empty once the steps are done, and removed for a file limit. Inner ones first.
  bool meets_limits = true;
  std::vector<const File*> obstacles;  // Of a limit that is not met: the largest files that may not be removed.

  [[nodiscard]] bool is_empty() const { return steps.empty() && folders.empty(); }
  [[nodiscard]] uint64_t freed_bytes() const;
};

// What is named, and what only that uses. Its users stay, since PyTorch makes a missing part again; only a
// graph that loads a GPU binary by its path goes with that.
[[nodiscard]] Plan plan_evict(const Snapshot& cache, std::span<const EntryIndex> named, const Usage& usage);

struct PrunePolicy {
  std::optional<uint64_t> max_bytes;
  std::optional<uint64_t> max_files;  // Folders count too.
  std::optional<Seconds> older_than;
  bool unused = false;
  bool strip_ir = false;
  bool precompiled_headers = false;
  Seconds min_age = std::chrono::minutes(10);
  std::optional<std::vector<EntryIndex>> only;  // Nothing outside these, in order, is touched.

  [[nodiscard]] bool asks_nothing() const {
    return !max_bytes && !max_files && !older_than && !unused && !strip_ir && !precompiled_headers;
  }
};

[[nodiscard]] Plan plan_prune(const Snapshot& cache, const PrunePolicy& policy, const Usage& usage,
                              Moment present = now());

// Inductor's time for the compiles that the plan may cause: those of the graphs that it touches, and of lone kernels.
[[nodiscard]] Seconds cost_of(const Snapshot& cache, const Plan& plan);

[[nodiscard]] bool looks_like_cache(const Snapshot& cache);

// Throws unless the store can be changed and plainly is a cache, so that a mistyped path loses nothing.
void require_cache(const Snapshot& cache);

// Why an entry cannot be touched just now.
[[nodiscard]] std::optional<SkipReason> why_busy(const Entry& entry, const Usage& usage);

}  // namespace kcache
