#pragma once

#include "sys/environment.hpp"
#include "sys/process.hpp"

namespace kcache {

// A new private folder that goes away with this object, or when the process is killed. Throws when it cannot be made.
class ScratchFolder {
 public:
  explicit ScratchFolder(const fs::path& parent = temporary_folder());
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  [[nodiscard]] const fs::path& path() const { return path_; }
  [[nodiscard]] fs::path operator/(const fs::path& name) const { return path_ / name; }

 private:
  fs::path path_;
  std::optional<Watchdog> removal_;
};

}  // namespace kcache
