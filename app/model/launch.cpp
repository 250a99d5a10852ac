#include "model/launch.hpp"

#include "sys/folder.hpp"

namespace kcache::model {

void check_launch(const Launch& launch) {
  if (!launch.cache_dir.empty()) must(Folder::open(launch.cache_dir));
}

}  // namespace kcache::model
