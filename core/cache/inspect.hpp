#pragma once

#include "cache/draft.hpp"

namespace kcache {

// Reads as little of a draft's files as gives its kind, name, state and clues. A bad file becomes a finding.
void inspect(const Store& root, Draft& draft);

// The finding for a file that PyTorch cannot use. `reason` reads like "it is cut short".
[[nodiscard]] Finding damage_finding(const File& file, std::string_view reason);

// The finding for a file that could not be read, which may well be sound.
[[nodiscard]] Finding unreadable_finding(const File& file, const Error& error);

}  // namespace kcache
