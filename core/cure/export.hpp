#pragma once

#include "build/command_finder.hpp"

namespace kcache {

// Writes a folder whose run.sh repeats an entry's compile wherever the folder is moved: the source, the headers that
// lie beside it, the command, the error and this machine's facts. Gives the names of the files. The folder must be new
// or empty.
[[nodiscard]] Result<Strings> export_entry(const Snapshot& cache, const Entry& entry, CommandFinder& finder,
                                           const fs::path& folder);

}  // namespace kcache
