#pragma once

#include <optional>
#include <vector>

#include "build/command_finder.hpp"
#include "formats/diagnostics.hpp"
#include "formats/triton_build.hpp"
#include "mapping/source_map.hpp"

namespace kcache {

struct BuildFacts {
  TritonMetadata metadata;
  std::optional<uint32_t> registers;
};

[[nodiscard]] BuildFacts read_build(const Snapshot& cache, const Entry& build);

// Of an ahead-of-time build.
struct PackageFacts {
  std::string target;  // "cuda, sm_90, x86_64, AVX512"
  Strings kernels;
};

// All that is known about one entry. Unlike a snapshot, this reads its files in full.
struct Detail {
  const Entry* entry = nullptr;
  Provenance provenance;
  std::vector<Finding> findings;
  std::optional<BuildFacts> build;
  std::optional<PackageFacts> package;

  std::vector<Command> commands;
  std::vector<CompileRecord> compiles;  // The latest that kcache made.
  std::string failure_output;
  std::vector<Diagnostic> errors;  // Those in the entry's own source.
};

[[nodiscard]] Detail describe(const Snapshot& cache, const Entry& entry, CommandFinder& finder);

}  // namespace kcache
