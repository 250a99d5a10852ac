#include "session/launch.hpp"

#include "stores/stores.hpp"

namespace kcache::app {

void check_launch(const Launch& launch) {
  if (!launch.cache_dir.empty()) std::ignore = open_store(launch.cache_dir);
}

}  // namespace kcache::app
