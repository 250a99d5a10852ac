#pragma once

#include "cache/snapshot.hpp"
#include "cure/cutlass.hpp"
#include "probes/probe.hpp"
#include "report/page.hpp"

namespace kcache::app {

// The checks named in `required` show their remedy even when they were only skipped.
[[nodiscard]] Page probe_page(std::span<const CheckResult> checks, const Strings& required = {});

// To paste into a bug report. The home folder is written as ~.
[[nodiscard]] std::string probe_markdown(std::span<const CheckResult> checks, const Python& python);

[[nodiscard]] Page explanation_page(std::span<const Finding> findings);
[[nodiscard]] Page problems_page(const Snapshot& cache, std::span<const Finding> findings);
[[nodiscard]] Page cutlass_page(const CutlassFit& fit);

}  // namespace kcache::app
