#include "host/usage.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "formats/key.hpp"

namespace kcache {
namespace {

std::vector<fs::path> children(const fs::path& folder) {
  std::vector<fs::path> paths;
  std::error_code error;
  for (fs::directory_iterator item(folder, error); !error && item != fs::directory_iterator(); item.increment(error))
    paths.push_back(*item);
  return paths;
}

// Only from the machine's first PID namespace does /proc show every process.
bool is_in_first_pid_namespace() {
  constexpr ino_t first_namespace = 0xEFFFFFFC;  // The kernel fixes it.
  struct stat status{};
  return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == first_namespace;
}

// Unlike a volume, a container's own layer is shared with no other container.
bool is_in_containers_own_layer(const Folder& root, const struct stat& status) {
  struct statfs file_system{};
  struct stat top{};
  return fstatfs(root.fd(), &file_system) == 0 && file_system.f_type == OVERLAYFS_SUPER_MAGIC && stat("/", &top) == 0 &&
         top.st_dev == status.st_dev;
}

bool is_hidden(const fs::path& process) {
  const Fd maps(open((process / "maps").c_str(), O_RDONLY | O_CLOEXEC));
  return !maps && (errno == EACCES || errno == EPERM);
}

// By what anybody may read of it. A job may rename itself, but PyTorch's libraries are larger than any service's.
bool may_be_roots_job(const fs::path& process) {
  constexpr uint64_t least_library_kib = 200 << 10;
  const std::string status = read_system_file(process / "status");
  const uint64_t library_kib = parse_number<uint64_t>(trim(text_between(status, "VmLib:", "kB"))).value_or(0);
  const std::string command = read_system_file(process / "cmdline");
  const std::string_view program = std::string_view(command).substr(0, command.find('\0'));
  return status.contains("\nUid:\t0\t") && (library_kib >= least_library_kib || program.contains("python"));
}

bool may_hide_a_job(const Folder& root) {
  struct stat status{};
  if (root.is_on_network() || fstat(root.fd(), &status) != 0) return true;
  if (!is_in_first_pid_namespace() && !is_in_containers_own_layer(root, status)) return true;

  // A job writes to its cache, so in a folder that only this user may write, any other job is root's.
  const bool is_shared = status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
  const bool lists_all_users = is_folder("/proc/1");  // Not so under `hidepid`.
  if (is_shared && !lists_all_users) return true;
  return std::ranges::any_of(process_ids(), [&](pid_t id) {
    const fs::path process = fmt::format("/proc/{}", id);
    return is_hidden(process) && (is_shared || may_be_roots_job(process));
  });
}

}  // namespace

std::vector<pid_t> process_ids() {
  std::vector<pid_t> ids;
  for (const fs::path& process : children("/proc")) {
    if (const auto id = parse_number<pid_t>(process.filename().native()); id && id != getpid()) ids.push_back(*id);
  }
  return ids;
}

bool has_as_cache(pid_t id, const fs::path& root) {
  const fs::path process = fmt::format("/proc/{}", id);
  const std::string environment = '\0' + read_system_file(process / "environ");
  const std::string_view chosen =
      text_between(environment, std::string_view("\0TORCHINDUCTOR_CACHE_DIR=", 25), std::string_view("\0", 1));
  std::error_code ignored;
  if (chosen.empty()) return root.filename().native().starts_with("torchinductor_");
  // In a container, the path leads through mounts of the process's own.
  const fs::path through_its_mounts = process / "root" / fs::path(chosen).relative_path();
  return fs::equivalent(process / "cwd" / chosen, root, ignored) || fs::equivalent(through_its_mounts, root, ignored);
}

Usage Usage::of(const Store& root) {
  std::error_code ignored;
  const std::string inside = fs::weakly_canonical(root.path(), ignored).native() + "/";
  const auto may_be_in_cache = [&](std::string_view path) {
    return path.starts_with(inside) || is_key(file_name(path).substr(0, key_length));
  };

  Usage usage{.may_have_unseen_job = root.is_folder() && may_hide_a_job(root.folder())};
  for (const pid_t id : process_ids()) {
    const fs::path process = fmt::format("/proc/{}", id);
    const std::string maps = read_system_file(process / "maps");
    const bool is_pytorch = has_text(maps, "/libtorch");
    usage.has_running_job |= is_pytorch && (has_text(maps, inside) || has_as_cache(id, root.path()));

    for (const std::string_view line : split_lines(maps)) {  // 7f...-7f... r-xp 00000000 fe:00 1835011   /path
      const std::string_view path = line.substr(std::min(line.find('/'), line.size()));
      if (may_be_in_cache(path))
        usage.open_files.emplace(parse_number<uint64_t>(split(line, ' ').at(4)).value_or(0), file_name(path));
    }
    for (const fs::path& descriptor : children(process / "fd")) {
      const std::string path = fs::read_symlink(descriptor, ignored);
      struct stat status{};
      if (may_be_in_cache(path) && stat(descriptor.c_str(), &status) == 0)
        usage.open_files.emplace(status.st_ino, file_name(path));
    }
  }
  return usage;
}

}  // namespace kcache
