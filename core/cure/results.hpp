// Whether two runs of a job computed the same: outputs, changed inputs and gradients, up to rounding.
#pragma once

#include "cure/observed.hpp"

namespace kcache {

// The relative error that another fusion of the same operations may cause, by the narrowest type in the cache's code.
[[nodiscard]] double rounding_of(const Snapshot& cache);

// The first tensor that differs, in words. Calls are paired by their number.
[[nodiscard]] std::optional<std::string> first_difference(const ObservedCalls& before, const ObservedCalls& after,
                                                          double rounding);

}  // namespace kcache
