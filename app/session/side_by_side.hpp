#pragma once

#include "session/compiles_state.hpp"
#include "session/inspection.hpp"

namespace kcache::app {

// Two texts, with what differs between them.
struct SideBySide {
  struct Side {
    std::string title;
    Code code;
    Highlight differences;  // The lines that the other side lacks.
  };

  std::array<Side, 2> sides;
  Page summary;
};

// Their keys and their code. With no `before`, a graph's nearest neighbour. Throws when there is none.
[[nodiscard]] SideBySide entries_side_by_side(const SnapshotPtr& cache, const Entry* before, const Entry& after,
                                              const Run* run, CommandFinder& finder);

[[nodiscard]] SideBySide compiles_side_by_side(const CompileDetail& before, const CompileDetail& after,
                                               const std::string& stage);

// The run of `analysis`, and the one before it that has its command. Throws when there is none.
[[nodiscard]] SideBySide runs_side_by_side(const Analysis& analysis, const RunChoice& choice);

}  // namespace kcache::app
