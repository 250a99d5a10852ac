#pragma once

#include "support/support.hpp"

namespace kcache::test {

enum class Failure : uint8_t { read, listing };

// From now on, in the programs that the workspace starts, reading a file with this text in its path fails with EIO, or
// opening such a folder with EACCES. Unlike permissions, that binds root too.
void make_unreadable(Workspace& work, const std::string& part_of_path, Failure failure);

}  // namespace kcache::test
