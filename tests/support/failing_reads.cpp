#include "support/failing_reads.hpp"

namespace kcache::test {
namespace {

constexpr std::string_view failing_calls = R"(
#include <dlfcn.h>
#include <errno.h>
#include <linux/fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/types.h>

extern "C" {
ssize_t readlink(const char*, char*, size_t) noexcept;
int close(int);

static bool is_chosen(int fd, const char* variable) {
  char link[64], path[4100] = "";
  snprintf(link, sizeof link, "/proc/self/fd/%d", fd);
  return getenv(variable) && readlink(link, path, 4096) > 0 && strstr(strcat(path, "/"), getenv(variable));
}

ssize_t pread(int fd, void* buffer, size_t size, off_t offset) {
  if (!is_chosen(fd, "FAILING_READ"))
    return reinterpret_cast<decltype(&pread)>(dlsym(RTLD_NEXT, "pread"))(fd, buffer, size, offset);
  errno = EIO;
  return -1;
}

int openat(int folder, const char* path, int flags, mode_t mode) {
  const int fd = reinterpret_cast<decltype(&openat)>(dlsym(RTLD_NEXT, "openat"))(folder, path, flags, mode);
  if (fd < 0 || !(flags & O_DIRECTORY) || !is_chosen(fd, "FAILING_LISTING")) return fd;
  close(fd);
  errno = EACCES;
  return -1;
}

int __openat_2(int folder, const char* path, int flags) { return openat(folder, path, flags, 0); }
}
)";

}  // namespace

void make_unreadable(Workspace& work, const std::string& part_of_path, Failure failure) {
  const fs::path source = write_text(work / "failing.cpp", failing_calls);
  REQUIRE(run_process({"g++", "-shared", "-fPIC", source, "-o", work / "failing.so", "-ldl"}).ok());
  work.environment["LD_PRELOAD"] = work / "failing.so";
  work.environment["ASAN_OPTIONS"] = "verify_asan_link_order=0";
  work.environment[failure == Failure::read ? "FAILING_READ" : "FAILING_LISTING"] = part_of_path;
}

}  // namespace kcache::test
