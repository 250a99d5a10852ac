#pragma once

#include <vector>

#include "cache/draft.hpp"

// Which file belongs to which entry, by names alone. The patterns are strict, because what they accept may be removed.

namespace kcache {

// Pieces of entries. One entry can have pieces in several directories: its lock, for one, lies apart.
[[nodiscard]] std::vector<Draft> group_files(const Store& store, Listing listing);

// Joins the pieces that share a key.
[[nodiscard]] Drafts join_pieces(Drafts pieces);

// The key in "KEY.main.so" or "KEY_metadata.json"; empty for another name.
[[nodiscard]] std::string_view leading_key(std::string_view name);

// Whether a file's name ends as those do that PyTorch writes under a key.
[[nodiscard]] bool is_generated_extension(std::string_view name);

}  // namespace kcache
