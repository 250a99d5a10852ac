// A diagnosis, frozen in a file to send to someone.
#pragma once

#include "diagnose/compile_list.hpp"
#include "report/page.hpp"

namespace kcache::app {

// In the format that the name ends in. Gives what to tell of it. Throws for another ending, or when it cannot write.
Page write_report(const fs::path& file, const Snapshot& cache, const DiagnosedRun& diagnosed);

// One document, which runs no script and loads nothing.
[[nodiscard]] std::string html_report(const Snapshot& cache, const DiagnosedRun& diagnosed);

// The run's headline and versions.
[[nodiscard]] Page report_head(const Run& run);

}  // namespace kcache::app
