// The last step for findings that the layers below have made.
#pragma once

#include <span>

#include "findings/finding.hpp"
#include "sys/file.hpp"

namespace kcache {

// A finding with a tool's output gets the more exact cause that the output shows. The commands in each remedy name
// `cache`, if it is given.
void complete_findings(std::span<Finding> findings, const fs::path& cache = {});

}  // namespace kcache
