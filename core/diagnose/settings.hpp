// Lines that change Dynamo's settings. Each is empty where the run's PyTorch lacks the setting, or has it so already.
#pragma once

#include "diagnose/survey.hpp"

namespace kcache {

// Of recompiles, to at least `limit`.
[[nodiscard]] std::string higher_limit(const SurveyedCompile& compile, size_t limit);

// Makes all sizes of these inputs, or these numbers, dynamic from the first compile on.
[[nodiscard]] std::string dynamic_from_start(const SurveyedCompile& compile, const Strings& sources);

}  // namespace kcache
