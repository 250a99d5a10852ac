#pragma once

#include "sys/file.hpp"

namespace kcache {

// Whether GCC finished writing a .gch, and its image of the compiler's memory, which is nearly all of the file, is
// there. One of Clang's passes unjudged.
[[nodiscard]] Result<> check_gcc_precompiled_header(const InputFile& file);

}  // namespace kcache
