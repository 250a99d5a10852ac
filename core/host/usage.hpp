#pragma once

#include <set>
#include <string>

#include "sys/folder_store.hpp"

namespace kcache {

[[nodiscard]] bool has_loaded_pytorch(pid_t pid);

// Whether a process would compile into `root`. A variable that the program sets for itself is not seen.
[[nodiscard]] bool has_as_cache(pid_t pid, const fs::path& root);

// What the live processes of this machine are doing with a cache, as far as this user can see.
struct Usage {
  std::set<std::pair<uint64_t, std::string>>
      open_files;                    // Inode and name, which also match through a container's mounts.
  bool has_running_job = false;      // A process with PyTorch loaded has this as its cache.
  bool may_have_unseen_job = false;  // On another host, in another PID namespace, or of another user.

  [[nodiscard]] static Usage of(const Store& root);
  [[nodiscard]] bool may_have_job() const { return has_running_job || may_have_unseen_job; }
  [[nodiscard]] bool is_open(const File& file) const {
    return !open_files.empty() && open_files.contains({file.status.inode, std::string(file.name())});
  }
};

}  // namespace kcache
