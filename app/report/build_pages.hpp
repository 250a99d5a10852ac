#pragma once

#include "build/load.hpp"
#include "build/pipeline.hpp"
#include "build/rebuild.hpp"
#include "diagnose/detail.hpp"
#include "report/page.hpp"

namespace kcache::app {

void add_commands(Page& page, std::span<const Command> commands);

// The errors of a failed compile, each a link to its line of the source.
void add_errors(Page& page, const Detail& detail);

[[nodiscard]] Page run_page(const BuildRequest& request, const BuildResult& built, const LoadResult& loaded,
                            const std::string& symbol);
[[nodiscard]] Page rebuild_page(const Snapshot& cache, const RebuildResult& result);
[[nodiscard]] Page export_page(const Entry& entry, const fs::path& folder, const Strings& files);

}  // namespace kcache::app
