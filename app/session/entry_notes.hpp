// What a run adds to the rows of its cache's entries. They go by id, so they outlast a rescan.
#pragma once

#include "diagnose/compile_list.hpp"

namespace kcache::app {

struct EntryNote {
  std::string remark;           // Of a graph: its compile, and why that took place.
  std::optional<Seconds> time;  // Of a kernel: how long it took to build.
};

using EntryNotes = std::unordered_map<std::string, EntryNote>;  // Of each entry that the run touched.

[[nodiscard]] EntryNotes note_entries(const Snapshot& cache, const DiagnosedRun& diagnosed);

}  // namespace kcache::app
