#pragma once

#include <string>

#include "sys/writable_folder.hpp"

namespace kcache {

// One of PyTorch's locks, held until this goes away or the process dies.
class FileLock {
 public:
  // Makes the lock file if need be, and leaves its times alone. When the time is up, the error has the code EWOULDBLOCK
  // and names the holder.
  [[nodiscard]] static Result<FileLock> acquire(const FolderStore& root, const std::string& path, Seconds time_limit,
                                                const Monitor& monitor = {});

 private:
  explicit FileLock(Fd fd) : fd_(std::move(fd)) {}

  Fd fd_;
};

}  // namespace kcache
