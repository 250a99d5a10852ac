// Carrying entries to another store.
#pragma once
#include "cache/snapshot.hpp"
#include "sys/monitor.hpp"

namespace kcache {

struct CopyRequest {
  fs::path target;
  std::optional<std::vector<EntryIndex>> chosen;  // Nothing: all.
  fs::path final_place;                           // Where a folder will be when it is used, if not at `target`.
  std::vector<Finding> absent;                    // What was asked for, and is not in the cache.
};

struct CopyResult {
  std::vector<EntryIndex> copied;
  std::vector<EntryIndex> present;   // The target had them already.
  std::vector<EntryIndex> left_out;  // Damaged, unfinished, or of no use there.
  uint64_t bytes = 0;                // Of `copied`.
  std::vector<Finding> findings;     // What should have been carried and was not; then what the target cannot hold.
  bool is_whole = true;              // There is none of the first.
};

// With all that the chosen entries need, ISA probes and Triton's host modules included. What is used goes before its
// users, so PyTorch can run on the target at any moment, and a copy that was cut off carries on when it is run again.
[[nodiscard]] CopyResult copy_entries(const Snapshot& cache, const CopyRequest& request, const Monitor& monitor = {});

}  // namespace kcache
