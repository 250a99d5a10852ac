// Whether the headers of a build are still those that its compiler read.
#pragma once

#include <span>
#include <vector>

#include "formats/manifest.hpp"
#include "sys/units.hpp"

namespace kcache {

// One that was written since `compile_start` gets no hash, and so never counts as unchanged.
[[nodiscard]] std::vector<Manifest::Header> stamp_headers(const Strings& paths, Moment compile_start);

[[nodiscard]] bool are_unchanged(std::span<const Manifest::Header> headers);

}  // namespace kcache
