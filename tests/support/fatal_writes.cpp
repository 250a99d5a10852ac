#include "support/fatal_writes.hpp"

namespace kcache::test {
namespace {

constexpr std::string_view counted_calls = R"(
#include <dlfcn.h>
#include <stdlib.h>
#include <sys/types.h>

extern "C" {
int creat(const char*, mode_t);
int kill(pid_t, int) noexcept;
pid_t getpid() noexcept;

__attribute__((constructor)) static void spare_children() { unsetenv("LD_PRELOAD"); }

static void count_change() {
  static int changes = 0;
  if (__atomic_add_fetch(&changes, 1, __ATOMIC_SEQ_CST) != atoi(getenv("FATAL_CHANGE"))) return;
  creat(getenv("FATAL_MARK"), 0600);
  kill(getpid(), atoi(getenv("FATAL_SIGNAL")));
}

#define COUNTED(name, parameters, arguments)                                    \
  name parameters {                                                             \
    count_change();                                                             \
    return reinterpret_cast<decltype(&name)>(dlsym(RTLD_NEXT, #name)) arguments; \
  }
ssize_t COUNTED(pwrite, (int fd, const void* bytes, size_t size, off_t offset), (fd, bytes, size, offset))
int COUNTED(mkdirat, (int folder, const char* name, mode_t mode), (folder, name, mode))
int COUNTED(renameat, (int from, const char* old, int to, const char* name), (from, old, to, name))
int COUNTED(unlinkat, (int folder, const char* name, int flags), (folder, name, flags))
}
)";

}  // namespace

FatalWrites::FatalWrites(const Workspace& work, int signal) : work_(work), signal_(signal) {
  const fs::path source = write_text(work / "fatal.cpp", counted_calls);
  REQUIRE(run_process({"g++", "-shared", "-fPIC", source, "-o", work / "fatal.so", "-ldl"}).ok());
}

bool FatalWrites::is_signalled_at(int change, const Strings& argv) const {
  const fs::path mark = work_ / "signalled";
  Strings command{"env",
                  "ASAN_OPTIONS=verify_asan_link_order=0",
                  "LD_PRELOAD=" + (work_ / "fatal.so").native(),
                  "FATAL_MARK=" + mark.native(),
                  fmt::format("FATAL_SIGNAL={}", signal_),
                  fmt::format("FATAL_CHANGE={}", change)};
  command.append_range(argv);
  const ProcessResult result = work_.run_program(command);
  const bool was_signalled = fs::remove(mark);
  CAPTURE(result.err);
  CHECK((was_signalled || result.ok()));
  return was_signalled;
}

}  // namespace kcache::test
