#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>
#include <unordered_map>

#include "sys/folder_store.hpp"

// PyTorch locks with flock on an empty file. The file stays after release, so its presence means nothing.

namespace kcache {

// Who holds a flock on this machine, by the file's inode. Inodes repeat between file systems: confirm with `is_locked`.
[[nodiscard]] std::unordered_map<uint64_t, pid_t> lock_holders();

// Sees holders on other hosts too. Changes nothing.
[[nodiscard]] bool is_locked(const Store& store, const std::string& lock_file);

}  // namespace kcache
