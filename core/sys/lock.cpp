#include "sys/lock.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <cerrno>

namespace kcache {

std::unordered_map<uint64_t, pid_t> lock_holders() {
  std::unordered_map<uint64_t, pid_t> holders;
  const std::string table = read_system_file("/proc/locks");
  for (const std::string_view line : split_lines(table)) {
    const auto fields = split(line, ' ');  // 1: FLOCK ADVISORY WRITE 4321 fe:00:1835011 0 EOF
    if (fields.size() < 6 || fields[1] != "FLOCK") continue;
    if (const auto inode = parse_number<uint64_t>(fields[5].substr(fields[5].rfind(':') + 1))) {
      holders[*inode] = parse_number<pid_t>(fields[4]).value_or(0);
    }
  }
  return holders;
}

bool is_locked(const Store& store, const std::string& lock_file) {
  if (!store.is_folder()) return false;
  const Fd fd = open_unnoticed(store.folder().fd(), lock_file.c_str(), O_NOFOLLOW);
  return fd && flock(fd.get(), LOCK_SH | LOCK_NB) != 0 && errno == EWOULDBLOCK;
}

}  // namespace kcache
