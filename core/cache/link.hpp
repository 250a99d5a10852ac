#pragma once

#include <vector>

#include "cache/draft.hpp"

namespace kcache {

// Gives each draft its id, and sorts them by it.
void assign_ids(Drafts& drafts);

// Turns clues into `uses` and `used_by`, and gives each kernel the name that its wrapper has for it.
void link_entries(Drafts& drafts);

}  // namespace kcache
