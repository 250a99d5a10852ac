#include "session/follower.hpp"

#include <sys/stat.h>

#include <condition_variable>
#include <mutex>

#include "formats/journal.hpp"
#include "sys/folder_store.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_names = 2048;  // A cache has at most 1,024 folders of keys.

// A file of a graph or Triton build lies one level further down, but its folder is new too.
uint64_t change_stamp(const fs::path& path, int depth = 0) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return 0;
  const FileStatus file = FileStatus::of(status);
  uint64_t stamp = static_cast<uint64_t>(file.modified.time_since_epoch().count()) + file.bytes;
  const std::string name = path.filename();
  const bool has_growing_content = depth == 0 || (depth == 1 && is_one_of(name, {"kcache", "triton", "cache"})) ||
                                   (depth == 2 && (is_run_id(name) || name == "tuning"));
  if (!S_ISDIR(status.st_mode) || !has_growing_content) return stamp;
  for (const std::string& child : names_in(path, max_names)) stamp += change_stamp(path / child, depth + 1);
  return stamp;
}

}  // namespace

Follower::Follower(std::vector<fs::path> paths, std::function<void()> wake)
    : thread_([this, paths = std::move(paths), wake = std::move(wake)](const std::stop_token& stop) {
        std::mutex mutex;
        std::unique_lock lock(mutex);
        std::condition_variable_any pause;
        for (std::optional<uint64_t> last; !stop.stop_requested();) {
          const Moment start = now();
          uint64_t stamp = 0;
          for (const fs::path& path : paths) stamp += change_stamp(path);
          if (std::exchange(last, stamp).value_or(stamp) != stamp) has_changed_ = true;
          if (has_changed_) wake();
          // Looking takes at most half a percent of the time.
          pause.wait_for(lock, stop, std::clamp<Seconds>(200 * (now() - start), Seconds(1), Seconds(10)),
                         [] { return false; });
        }
      }) {}

}  // namespace kcache::app
