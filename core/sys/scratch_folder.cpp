#include "sys/scratch_folder.hpp"

#include <cstdlib>

namespace kcache {

ScratchFolder::ScratchFolder(const fs::path& parent) {
  std::string name = parent / "kcache-XXXXXX";
  if (!mkdtemp(name.data())) throw fail_errno("make a folder in", parent.native()).error();
  path_ = name;
  removal_.emplace("rm -rf -- \"$1\"", name);
}

ScratchFolder::~ScratchFolder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

}  // namespace kcache
