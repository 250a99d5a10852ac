#pragma once

#include <vector>

#include "cache/draft.hpp"
#include "cache/snapshot.hpp"

namespace kcache {

// Names graphs, wrappers and autograd records for the function that was compiled, and files each linked entry under it.
[[nodiscard]] std::vector<ModelFunction> name_entries(Drafts& drafts, const SourceFiles& sources);

}  // namespace kcache
