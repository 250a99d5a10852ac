#pragma once
#include <sys/mount.h>

#include "support/support.hpp"

namespace kcache::test {

// A folder on a disk that is read-only or small, while this lives. The test is skipped without the right to mount.
class Mount {
 public:
  struct ReadOnly {};

  Mount(fs::path folder, ReadOnly /*tag*/) : folder_(std::move(folder)) {
    if (mount(folder_.c_str(), folder_.c_str(), nullptr, MS_BIND, nullptr) != 0)
      SKIP("this user cannot mount a file system");
    mount(nullptr, folder_.c_str(), nullptr, MS_BIND | MS_REMOUNT | MS_RDONLY, nullptr);
  }
  Mount(fs::path folder, const std::string& size) : folder_(std::move(folder)) {
    fs::create_directories(folder_);
    if (mount("small", folder_.c_str(), "tmpfs", 0, ("size=" + size).c_str()) != 0)
      SKIP("this user cannot mount a file system");
  }
  Mount(const Mount&) = delete;
  Mount& operator=(const Mount&) = delete;
  ~Mount() { umount2(folder_.c_str(), MNT_DETACH); }

 private:
  fs::path folder_;
};

}  // namespace kcache::test
