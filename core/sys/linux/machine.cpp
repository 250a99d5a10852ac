// What Linux says of the machine, and of this process's place on it.

#include <gnu/libc-version.h>
#include <sched.h>
#include <sys/utsname.h>

#include "sys/environment.hpp"
#include "sys/linux/system_file.hpp"
#include "sys/parallel.hpp"
#include "sys/platform.hpp"

namespace kcache {

unsigned usable_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? static_cast<unsigned>(CPU_COUNT(&cores)) : 1;
}

fs::path install_prefix() { return fs::read_symlink("/proc/self/exe").parent_path().parent_path(); }

std::string system_description() {
  const std::string release = read_system_file("/etc/os-release");
  const std::string kernel = read_system_file("/proc/sys/kernel/osrelease");
  return fmt::format("{}, Linux {}, glibc {}", text_between(release, "PRETTY_NAME=\"", "\""), trim(kernel),
                     gnu_get_libc_version());
}

std::string cpu_description() {
  constexpr size_t first_core_bytes = 4096;  // The kernel is slow to describe hundreds of cores.
  return read_system_file("/proc/cpuinfo", first_core_bytes);
}

std::string platform_name() {
  utsname system{};
  uname(&system);
  return fmt::format("{}-linux", system.machine);
}

}  // namespace kcache
