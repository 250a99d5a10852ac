#include "sys/scratch_folder.hpp"

#include <cstdlib>

namespace kcache {

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = parent / "kcache-XXXXXX";
  if (!mkdtemp(name.data())) throw fail_errno("make a folder in", parent.native()).error();
  path_ = name;
  if (is_file("/bin/sh")) removal_.emplace("rm -rf -- \"$1\"", name);  // A minimal container has none.
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace kcache
