#pragma once

#include <atomic>
#include <functional>
#include <thread>

#include "sys/file.hpp"

namespace kcache::app {

// Notices when a job writes to a cache or a trace. It looks at the times of the upper folders once a second, which also
// works on a network file system, where the kernel tells of no change that another host makes.
class Follower {
 public:
  // `wake` is called from its own thread.
  Follower(std::vector<fs::path> paths, std::function<void()> wake);

  // True once for all changes since the last call.
  bool take_change() { return has_changed_.exchange(false); }

 private:
  std::atomic<bool> has_changed_ = false;
  std::jthread thread_;
};

}  // namespace kcache::app
