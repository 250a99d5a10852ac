#include "session/demo.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <array>
#include <ctime>

namespace kcache::app {

Demo::Demo() {
  const fs::path original = install_prefix() / "share/kcache/demo";
  if (!is_folder(original)) throw Error::format("the demo is not installed at {}", original.native());
  fs::copy(original, folder_.path(), fs::copy_options::recursive);
  fs::rename(folder_ / "recording", folder_ / "cache/kcache");

  // Fresh copies would look as if a job were still writing and reading them.
  const timespec an_hour_ago{.tv_sec = std::time(nullptr) - 3600};
  for (const auto& item : fs::recursive_directory_iterator(folder_.path()))
    utimensat(AT_FDCWD, item.path().c_str(), std::array{an_hour_ago, an_hour_ago}.data(), 0);
}

}  // namespace kcache::app
