#pragma once

#include "runs/run.hpp"
#include "session/inspection.hpp"
#include "session/source_link.hpp"

namespace kcache::app {

// Two entries, with what differs in their keys and their code.
struct SideBySide {
  // With no `before`, a graph's nearest neighbour. Throws when there is none.
  SideBySide(const SnapshotPtr& cache, const Entry* before, const Entry& after, const Run* run, CommandFinder& finder);

  struct Side {
    Inspection inspection;
    Highlight differences;  // The lines that the other side lacks.
  };
  std::vector<Side> sides;
  Page summary;
};

}  // namespace kcache::app
