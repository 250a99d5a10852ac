// The lines that pass and use a value which made a function compile again.
#pragma once

#include "diagnose/recompile_cause.hpp"

namespace kcache {

// The user's line from which the value came into the compiled function.
[[nodiscard]] Frame place_of_change(const SurveyedCompile& recompile);

// Names the line that uses it in the finding. Where the cure is to change it, it becomes the finding's own.
void point_at_use(Finding& finding, const RecompileCause& cause, Recompiles recompiles);

}  // namespace kcache
