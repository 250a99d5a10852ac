#pragma once

#include "upkeep/apply.hpp"
#include "upkeep/copy.hpp"
#include "report/page.hpp"

namespace kcache::app {

// What would go, what that frees, and what it may cost to compile again.
[[nodiscard]] Page plan_page(const Snapshot& cache, const Plan& plan);

[[nodiscard]] Page outcome_page(const Snapshot& cache, const Outcome& outcome);

[[nodiscard]] Page copy_page(const Snapshot& cache, const CopyResult& result, std::string_view target);
[[nodiscard]] Page verify_page(const Snapshot& cache, std::span<const Finding> findings);

}  // namespace kcache::app
