#pragma once

#include "cache/draft.hpp"

namespace kcache {

// Moves each .best_config into its kernel's entry. One whose kernel cannot be told stays an entry of its own.
void attach_tuning_results(Drafts& drafts);

}  // namespace kcache
