// Opening, listing and watching files, where POSIX has no way or a slow one.

#include <dirent.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <thread>

#include "sys/linux/system_file.hpp"
#include "sys/lock.hpp"
#include "sys/platform.hpp"

namespace kcache {

Fd open_unnoticed(int folder, const char* path, int flags) {
  flags |= O_RDONLY | O_CLOEXEC | O_NONBLOCK;  // Opening a FIFO must not wait for a writer.
  Fd fd(openat(folder, path, flags | O_NOATIME));
  return !fd && errno == EPERM ? Fd(openat(folder, path, flags)) : std::move(fd);
}

void InputFile::expect_seeks() const { posix_fadvise(fd_.get(), 0, 0, POSIX_FADV_RANDOM); }

std::string read_system_file(const fs::path& path, size_t max_bytes) {
  const Fd fd(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  std::string text;
  std::array<char, 4096> block{};
  for (ssize_t count = 0; text.size() < max_bytes && (count = ::read(fd.get(), block.data(), block.size())) > 0;) {
    text.append(block.data(), static_cast<size_t>(count));
  }
  return text;
}

// getdents64 rather than readdir, which costs a directory three more system calls; a cache is mostly tiny directories.
Listing list_directory(int root, std::string path, Strings& subdirectories) {
  Listing listing{.path = std::move(path)};
  const std::string prefix = listing.path.empty() ? "" : listing.path + "/";
  const Fd directory = open_unnoticed(root, prefix.empty() ? "." : listing.path.c_str(), O_DIRECTORY | O_NOFOLLOW);

  alignas(dirent64) std::array<char, 32768> block;
  long length = -1;
  while (directory && (length = syscall(SYS_getdents64, directory.get(), block.data(), block.size())) > 0) {
    for (long at = 0; at < length;) {
      const auto* item = reinterpret_cast<const dirent64*>(block.data() + at);
      at += item->d_reclen;
      const std::string_view name = item->d_name;
      if (name == "." || name == "..") continue;
      struct stat status{.st_mode = S_IFDIR};
      if (item->d_type != DT_DIR && fstatat(directory.get(), item->d_name, &status, AT_SYMLINK_NOFOLLOW) != 0) {
        if (errno != ENOENT) listing.error = fail_errno("list", listing.path).error().what();
        continue;
      }
      std::string child;
      child.reserve(prefix.size() + name.size());
      child.append(prefix).append(name);
      if (S_ISDIR(status.st_mode))
        subdirectories.push_back(std::move(child));
      else if (S_ISREG(status.st_mode))
        listing.files.push_back({std::move(child), FileStatus::of(status)});
    }
  }
  if (length < 0 && errno != ENOENT) listing.error = fail_errno("list", listing.path).error().what();
  std::ranges::sort(listing.files, {}, &File::path);
  return listing;
}

bool is_network_file_system(int fd) {
  // NFS, SMB, CIFS, SMB2, Lustre, GPFS, Ceph, BeeGFS, 9P, AFS, WekaFS and FUSE.
  constexpr std::array<uint32_t, 12> types{0x6969,     0x517b,     0xff534d42, 0xfe534d42, 0x0bd00bd0, 0x47504653,
                                           0x00c36400, 0x19830326, 0x01021997, 0x5346414f, 0x18031977, 0x65735546};
  struct statfs status{};
  return fstatfs(fd, &status) == 0 && std::ranges::contains(types, static_cast<uint32_t>(status.f_type));
}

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

std::set<size_t> files_closed_within(Seconds time, std::span<const fs::path> files) {
  const Fd events(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  std::map<int, size_t> position_of_watch;
  for (size_t i = 0; i < files.size(); ++i)
    position_of_watch[inotify_add_watch(events.get(), files[i].c_str(), IN_CLOSE_WRITE)] = i;
  std::this_thread::sleep_for(time);

  std::set<size_t> closed;
  for (inotify_event event{}; read(events.get(), &event, sizeof event) > 0;) {
    if (const auto watch = position_of_watch.find(event.wd); watch != position_of_watch.end())
      closed.insert(watch->second);
  }
  return closed;
}

}  // namespace kcache
