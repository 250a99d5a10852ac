// Triton's builds that lie apart from Inductor's cache. A scan lists those under $TRITON_CACHE_DIR with the rest.
#pragma once

#include "cache/entry.hpp"

namespace kcache {

// $TRITON_CACHE_DIR, made absolute. Empty when it is not set.
[[nodiscard]] fs::path triton_cache_folder();

// Its files lie outside the root and have absolute paths. They are only read, since other caches may share them.
[[nodiscard]] inline bool lies_outside(const Entry& entry) { return entry.files.front().path.starts_with('/'); }

// The GPU that a kernel's module was generated for.
[[nodiscard]] int device_of_kernel(std::string_view code);

// Where a job whose Inductor cache is `root / area` looks for the builds of a device.
[[nodiscard]] fs::path builds_folder(const fs::path& root, std::string_view area, int device);

}  // namespace kcache
