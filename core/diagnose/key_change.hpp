// The difference between a graph's key and its nearest neighbour's, as the cause of a miss.
#pragma once

#include "diagnose/changes.hpp"
#include "diagnose/lead.hpp"

namespace kcache {

// `changes` is not empty. What concerns the whole process is one cause for all functions.
[[nodiscard]] Lead lead_of_changes(std::span<const Change> changes, const std::string& function);

}  // namespace kcache
