// Each compile of a run, with how it ended and why it took place.
#pragma once

#include "diagnose/diagnose.hpp"
#include "formats/guard.hpp"
#include "formats/trace_documents.hpp"
#include "runs/phases.hpp"

namespace kcache {

// A forward compile with its backward pass. It points into the run and the findings.
struct ListedCompile {
  std::string id;  // "0/1". Among several processes "0/1@3", by rank or else by pid; given out again, "0/1#2".
  CompileTag tag;
  std::string name;
  const Trace* trace = nullptr;
  const TracedCompile* traced = nullptr;
  const TracedCompile* backward = nullptr;
  std::optional<int> rank;
  PhaseTimes phases;

  // hit, miss, bypass, compiled (with no cache asked), no graph, skipped, refused, failed, running or cut off.
  std::string_view outcome;
  std::string cause;  // An id in the catalogue; empty for a first call that hit.
  std::vector<const Finding*> findings;
  FailedGuard guard;              // Its text is empty unless this is a recompile.
  std::optional<size_t> earlier;  // In the list: the compile whose guard that was.
  bool follows_break = false;
};

using CompileList = std::vector<ListedCompile>;  // By start.

[[nodiscard]] CompileList list_compiles(const Evidence& evidence, std::span<const Finding> findings);

// Without its process, an id stands for the first that has it. Throws when there is none.
[[nodiscard]] const ListedCompile& find_compile(const CompileList& compiles, std::string_view id);

// The compiles of two runs: the n-th of a function in one beside its n-th in the other. Either may be null.
using CompilePair = std::pair<const ListedCompile*, const ListedCompile*>;
[[nodiscard]] std::vector<CompilePair> pair_compiles(const CompileList& before, const CompileList& after);

// A run that was read in full and diagnosed.
class DiagnosedRun {
 public:
  DiagnosedRun(RunPtr run, const Evidence& evidence)
      : run(std::move(run)), findings(diagnose(evidence)), compiles(list_compiles(evidence, findings)) {}
  DiagnosedRun(const DiagnosedRun&) = delete;
  DiagnosedRun& operator=(const DiagnosedRun&) = delete;

  const RunPtr run;  // Null when only a cache was diagnosed.
  const std::vector<Finding> findings;
  const CompileList compiles;
};

}  // namespace kcache
