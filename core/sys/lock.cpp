#include "sys/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

namespace kcache {

bool is_locked(const Store& store, const std::string& lock_file) {
  if (!store.is_folder()) return false;
  const Fd fd = open_unnoticed(store.folder().fd(), lock_file.c_str(), O_NOFOLLOW);
  return fd && flock(fd.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace kcache
