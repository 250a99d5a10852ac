#include "sys/folder_store.hpp"

#include <dirent.h>
#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <set>

#include "sys/parallel.hpp"
#include "sys/platform.hpp"

namespace kcache {

Strings names_in(const fs::path& path, size_t limit) {
  const Fd fd = open_unnoticed(AT_FDCWD, path.c_str(), O_DIRECTORY);
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(fd ? fdopendir(dup(fd.get())) : nullptr, closedir);
  Strings names;
  while (const dirent* item = directory && names.size() < limit ? readdir(directory.get()) : nullptr) {
    if (!is_one_of(item->d_name, {".", ".."})) names.emplace_back(item->d_name);
  }
  return names;
}

std::vector<fs::path> files_below(const fs::path& folder) {
  std::vector<fs::path> files;
  std::set<fs::path> entered;
  for (std::vector<fs::path> waiting{folder}; !waiting.empty();) {
    const fs::path current = std::move(waiting.back());
    waiting.pop_back();
    if (!open_unnoticed(AT_FDCWD, current.c_str(), O_DIRECTORY)) throw fail_errno("read", current.native()).error();
    if (!entered.insert(fs::canonical(current)).second) continue;
    for (const std::string& name : names_in(current, SIZE_MAX)) {
      if (is_folder(current / name)) waiting.push_back(current / name);
      if (is_file(current / name)) files.push_back(current / name);
    }
  }
  std::ranges::sort(files);
  return files;
}

Result<FolderStore> FolderStore::open(const fs::path& path) {
  Fd fd = open_unnoticed(AT_FDCWD, path.c_str(), O_DIRECTORY);
  if (!fd) return fail_errno("open the folder", path.native());
  fs::path absolute = fs::absolute(path).lexically_normal();
  return FolderStore(absolute.has_filename() ? absolute : absolute.parent_path(), std::move(fd));
}

bool FolderStore::is_on_network() const { return is_network_file_system(fd()); }

unsigned FolderStore::reader_threads() const { return is_on_network() ? 64 : usable_cores(); }

Result<InputFile> FolderStore::open_file(const std::string& path) const {
  return InputFile::adopt(open_unnoticed(fd(), path.c_str(), O_NOFOLLOW), path);
}

void FolderStore::walk(const Monitor& monitor, const std::function<void(Listing)>& visit) const {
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
