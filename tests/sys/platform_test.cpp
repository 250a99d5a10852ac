#include <re2/re2.h>

#include "support/support.hpp"

namespace kcache::test {

TEST_CASE("what only Linux has is used in core/sys/linux alone") {
  const RE2 linux_only(
      R"(("/proc|"/sys/|O_NOATIME|SYS_\w+|<(?:linux|gnu)/|<sys/(?:inotify|prctl|vfs|syscall|epoll)\.h>))");
  Strings inside;
  Strings outside;
  for (const char* folder : {"core", "probes", "app", "lib"}) {
    for (const auto& item : fs::recursive_directory_iterator(source_folder() / folder)) {
      std::string use;
      if (!item.is_regular_file() || !RE2::PartialMatch(must(read_file(item)), linux_only, &use)) continue;
      Strings& uses = item.path().parent_path() == source_folder() / "core/sys/linux" ? inside : outside;
      uses.push_back(item.path().native() + ": " + use);
    }
  }
  CHECK_FALSE(inside.empty());
  CAPTURE(outside);
  CHECK(outside.empty());
}

}  // namespace kcache::test
