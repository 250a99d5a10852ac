#include "sys/folder.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <memory>
#include <mutex>

#include "sys/parallel.hpp"

namespace kcache {
namespace {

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

}  // namespace

Strings names_in(const fs::path& path, size_t limit) {
  const Fd fd = open_unnoticed(AT_FDCWD, path.c_str(), O_DIRECTORY);
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(fd ? fdopendir(dup(fd.get())) : nullptr, closedir);
  Strings names;
  while (const dirent* item = directory && names.size() < limit ? readdir(directory.get()) : nullptr) {
    if (!is_one_of(item->d_name, {".", ".."})) names.emplace_back(item->d_name);
  }
  return names;
}

Result<Folder> Folder::open(const fs::path& path) {
  Fd fd = open_unnoticed(AT_FDCWD, path.c_str(), O_DIRECTORY);
  if (!fd) return fail_errno("open the folder", path.native());
  fs::path absolute = fs::absolute(path).lexically_normal();
  return Folder(absolute.has_filename() ? absolute : absolute.parent_path(), std::move(fd));
}

bool Folder::is_on_network() const {
  // NFS, SMB, CIFS, SMB2, Lustre, GPFS, Ceph, BeeGFS, 9P, AFS, WekaFS and FUSE.
  constexpr std::array<uint32_t, 12> types{0x6969,     0x517b,     0xff534d42, 0xfe534d42, 0x0bd00bd0, 0x47504653,
                                           0x00c36400, 0x19830326, 0x01021997, 0x5346414f, 0x18031977, 0x65735546};
  struct statfs status{};
  return fstatfs(fd(), &status) == 0 && std::ranges::contains(types, static_cast<uint32_t>(status.f_type));
}

unsigned Folder::reader_threads() const { return is_on_network() ? 64 : usable_cores(); }

Result<InputFile> Folder::open_file(const std::string& path) const {
  return InputFile::adopt(open_unnoticed(fd(), path.c_str(), O_NOFOLLOW), path);
}

void Folder::walk(const Monitor& monitor, const std::function<void(Listing)>& visit) const {
  std::mutex mutex;
  std::condition_variable changed;
  Strings waiting{""};
  size_t being_listed = 0;
  size_t files = 0;

  on_threads(reader_threads(), [&] {
    for (;;) {
      std::unique_lock lock(mutex);
      changed.wait(lock, [&] { return !waiting.empty() || being_listed == 0; });
      if (waiting.empty() || monitor.stop.stop_requested()) return;
      std::string path = std::move(waiting.back());
      waiting.pop_back();
      ++being_listed;
      lock.unlock();

      Strings subdirectories;
      Listing listing = list_directory(fd(), std::move(path), subdirectories);

      lock.lock();
      waiting.append_range(subdirectories | std::views::as_rvalue);
      --being_listed;
      const size_t files_so_far = files += listing.files.size();
      lock.unlock();
      changed.notify_all();
      monitor.progress(files_so_far, 0);
      visit(std::move(listing));
    }
  });
  monitor.throw_if_stopped();
}

}  // namespace kcache
