// A profile, added up by what was launched and from where. Its size in memory follows the number of launches.
#pragma once

#include <map>

#include "sys/file.hpp"
#include "sys/monitor.hpp"
#include "sys/units.hpp"

namespace kcache {

// An outermost operator, or a generated kernel's launch.
struct LaunchSite {
  std::string graph;       // The key of the compiled graph that it ran in. Empty outside any.
  std::string operation;   // "aten::mm", or a generated kernel's name. Empty for the rest of a graph's own time.
  size_t ordinal = 0;      // Among that graph's launches of that name.
  std::string kernel_key;  // If shapes were recorded.
  std::string region;      // Outside a graph: the innermost annotation, such as "Optimizer.step#AdamW.step".
  std::string function;    // Outside a graph, if stacks were recorded: "train.py(12): step".

  auto operator<=>(const LaunchSite&) const = default;
};

struct Spent {
  size_t calls = 0;
  Seconds time{};
};

struct SiteCost {
  Spent on_host;
  uint64_t bytes = 0;                      // Of its tensors, over all calls.
  std::map<std::string, Spent> on_device;  // By kernel.
};

struct Profile {
  std::map<LaunchSite, SiteCost> sites;
  std::vector<std::pair<std::string, Seconds>> files;  // With the time in each one's kernels.
  bool has_device = false;                             // Then only its kernels count, since the host merely waits.

  // Adds a file, which may be packed, or all that lie in a folder or an archive. Throws when one is no whole profile.
  void read(const fs::path& path, const Monitor& monitor = {});
  // For text that is not on a disk.
  void read(const std::string& name, const std::function<std::string_view()>& next_block);
};

[[nodiscard]] bool is_generated_kernel_name(std::string_view name);

}  // namespace kcache
