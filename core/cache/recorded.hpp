#pragma once

#include <vector>

#include "cache/draft.hpp"

namespace kcache {

// Gives each entry that kcache compiled what the latest journal says of it: the time, the user's name for it, the
// error.
void apply_journals(Drafts& drafts);

}  // namespace kcache
