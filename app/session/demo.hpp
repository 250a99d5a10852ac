#pragma once

#include "cache/scan.hpp"
#include "sys/scratch_folder.hpp"

namespace kcache::app {

// A scratch copy of the cache and the recording that ship with the programs, so that trying things on it costs nothing.
class Demo {
 public:
  Demo();
  [[nodiscard]] ScanRequest request() const {
    return {.root = folder_ / "cache", .source_root = folder_ / "project", .triton_folder = {}};
  }

 private:
  ScratchFolder folder_;
};

}  // namespace kcache::app
