// The difference between a graph and its nearest neighbour, as the cause of a miss.
#pragma once

#include "diagnose/changes.hpp"

namespace kcache {

// There must be a neighbour.
[[nodiscard]] Finding finding_of(const Neighbour& neighbour);

// The same for all misses with one cause. What concerns the whole process is one cause for all functions.
[[nodiscard]] std::string identity_of(const Change& root, const std::string& function);

}  // namespace kcache
