// What a file becomes in a copy: without secrets, with the paths of its new place, and under the name that fits both.
#pragma once
#include "cache/snapshot.hpp"
#include "stores/stores.hpp"

namespace kcache {

// `path` is where it goes in the target, which will be used at `final_place`. Fails when the file cannot be read.
[[nodiscard]] Result<Parcel::Item> item_to_copy(const Snapshot& cache, const Entry& entry, const File& file,
                                                const std::string& path, const fs::path& final_place);

}  // namespace kcache
