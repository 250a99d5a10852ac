#pragma once

#include <vector>

#include "build/command.hpp"
#include "build/compile.hpp"
#include "build/recipe.hpp"

namespace kcache {

struct BuildResult {
  std::string id;
  fs::path output;
  bool is_built = false;
  bool is_hit = false;  // False only for the process that compiled, or tried to.
  std::optional<Seconds> compile_time;
  std::vector<Command> commands;
  std::vector<Finding> findings;
};

struct BuildSettings {
  Seconds time_limit = default_time_limit;
  bool is_dry_run = false;  // Gives the key and the command, and writes nothing.
};

// Key, write, lock, compile, rename, record. The key covers the source, the request, the compiler and the CPU. Headers
// are known only after a compile, so they are checked against the manifest that it left.
[[nodiscard]] BuildResult build(const fs::path& root, const BuildRequest& request, const BuildSettings& settings = {},
                                const Monitor& monitor = {});

// A request for a file, with the back end that its name and text suggest.
[[nodiscard]] Result<BuildRequest> request_for_file(const fs::path& path);

// Compiles as `compile` does, and leaves the manifest that makes the output count as a hit.
[[nodiscard]] Found<void> compile_with_manifest(CompileJob job, const WritableFolder& directory, JournalWriter& journal,
                                                const Monitor& monitor);

}  // namespace kcache
