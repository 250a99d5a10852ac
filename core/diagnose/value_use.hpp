// The line of the model that uses a value which made it compile again.
#pragma once

#include "diagnose/recompile_cause.hpp"

namespace kcache {

// Names that line in the finding. Where the cure is to change it, it becomes the finding's own.
void point_at_use(Finding& finding, const RecompileCause& cause, std::span<const SurveyedCompile* const> recompiles);

}  // namespace kcache
