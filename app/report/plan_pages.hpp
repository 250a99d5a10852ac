#pragma once

#include "report/page.hpp"
#include "upkeep/apply.hpp"
#include "upkeep/copy.hpp"
#include "upkeep/machine.hpp"

namespace kcache::app {

[[nodiscard]] Page machine_page(std::span<const MachineCache> caches);

// What would go, what that frees, and what it may cost to compile again.
[[nodiscard]] Page plan_page(const Snapshot& cache, const Plan& plan);

[[nodiscard]] Page outcome_page(const Snapshot& cache, const Outcome& outcome);

[[nodiscard]] Page copy_page(const Snapshot& cache, const CopyResult& result, std::string_view target);

// Damage needs no remedy when the plan of its repair follows.
enum class Repair : uint8_t { not_asked, follows };
[[nodiscard]] Page verify_page(const Snapshot& cache, std::span<const Finding> findings,
                               Repair repair = Repair::not_asked);

void add_missed_limit(Page& page);

}  // namespace kcache::app
