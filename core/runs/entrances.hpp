#pragma once

#include "formats/journal.hpp"
#include "formats/trace.hpp"

namespace kcache {

// Gives each compile what the recorder saw and PyTorch's trace lacks: its last callers, and its object.
void add_entrances(std::span<Trace> traces, const Journal& journal);

}  // namespace kcache
