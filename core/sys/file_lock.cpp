#include "sys/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <thread>

#include "sys/lock.hpp"
#include "sys/process_table.hpp"

namespace kcache {
namespace {

constexpr auto retry_interval = std::chrono::milliseconds(10);

std::string describe_holder(uint64_t inode) {
  const pid_t pid = lock_holders()[inode];
  if (pid <= 0) return "a process on another machine or in another container";
  return fmt::format("process {} ({})", pid, trim(join(process_words(pid), " ").substr(0, 120)));
}

}  // namespace

Result<FileLock> FileLock::acquire(const FolderStore& root, const std::string& path, Seconds time_limit,
                                   const Monitor& monitor) {
  const auto directory = WritableFolder::open(root, parent_path(path), WritableFolder::IfMissing::create);
  if (!directory) return std::unexpected(directory.error());
  const std::string name(file_name(path));
  const auto start = std::chrono::steady_clock::now();

  for (bool is_first_try = true;; is_first_try = false) {
    Fd fd(openat(directory->fd(), name.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666));
    struct stat opened{};
    if (!fd || fstat(fd.get(), &opened) != 0) return fail_errno("open the lock", (*directory / name).native());
    if (flock(fd.get(), LOCK_EX | LOCK_NB) == 0) {
      // A lock on a file that was unlinked meanwhile would keep nobody out.
      if (directory->status(name).value_or(FileStatus()).inode == opened.st_ino) return FileLock(std::move(fd));
    } else if (errno != EWOULDBLOCK) {
      return fail_errno("lock", (*directory / name).native());
    }

    if (monitor.stop.stop_requested()) return fail("cancelled");
    if (std::chrono::steady_clock::now() - start >= time_limit) {
      return std::unexpected(Error(
          fmt::format("{} is held by {}", (*directory / name).native(), describe_holder(opened.st_ino)), EWOULDBLOCK));
    }
    if (is_first_try)
      monitor.output(fmt::format("Waiting for a lock that {} holds.\n", describe_holder(opened.st_ino)));
    std::this_thread::sleep_for(retry_interval);
  }
}

}  // namespace kcache
