#pragma once

#include "cure/tables.hpp"
#include "diagnose/compile_list.hpp"
#include "report/page.hpp"
#include "runs/compile_time.hpp"
#include "runs/timeline.hpp"
#include "session/entry_notes.hpp"

namespace kcache::app {

// A part of the cache's size: a function of the model, or a kind of entry that belongs to none.
struct SizeTile {
  std::string file;  // Empty for the latter.
  std::string name;
  uint64_t bytes = 0;
  Link link;
};

// All that the overview, the timeline and the autotune view show of a cache and a run. It never changes.
struct Analysis {
  Analysis(SnapshotPtr snapshot, const RunChoice& choice, const std::string& python, const Monitor& monitor);

  SnapshotPtr cache;
  RunPtr run;  // May be null.
  std::unique_ptr<const DiagnosedRun> diagnosed;
  [[nodiscard]] const CompileList& compiles() const { return diagnosed->compiles; }
  Table compile_rows;
  std::shared_ptr<const EntryNotes> entry_notes;
  Timeline timeline;
  std::vector<AutotuneTable> tables;
  std::vector<RunSummary> runs;
  std::vector<SizeTile> sizes;  // By file, and the largest first.

  Page answers;  // The headline, and the findings that matter most.
  Page all_answers;
  std::optional<Page> failures;  // The run's errors.
  Page costs;
  Page size_table;
  Page elsewhere;  // The machine's other compile caches.
};
using AnalysisPtr = std::shared_ptr<const Analysis>;

}  // namespace kcache::app
