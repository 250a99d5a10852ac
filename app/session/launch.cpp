#include "session/launch.hpp"

#include "stores/stores.hpp"

namespace kcache::app {

bool takes_run(std::string_view command) {
  return is_one_of(command, {"tui", "ls", "runs", "diff", "time", "why", "compiles", "report", "check", "autotune",
                             "copy", "evict"});
}

void check_launch(const Launch& launch) {
  if (!launch.cache_dir.empty()) std::ignore = open_store(launch.cache_dir);
}

}  // namespace kcache::app
