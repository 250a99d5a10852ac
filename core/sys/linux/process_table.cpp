#include "sys/process_table.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "sys/linux/system_file.hpp"

namespace kcache {

namespace {

fs::path process_folder(pid_t pid) { return fs::path("/proc") / std::to_string(pid); }

Strings all_names(const fs::path& folder) { return names_in(folder, SIZE_MAX); }

// Only from the machine's first PID namespace does /proc show every process.
bool is_in_first_pid_namespace() {
  constexpr ino_t first_namespace = 0xEFFFFFFC;  // The kernel fixes it.
  struct stat status{};
  return stat("/proc/self/ns/pid", &status) == 0 && status.st_ino == first_namespace;
}

// Unlike a volume, a container's own layer is shared with no other container.
bool is_in_containers_own_layer(const FolderStore& root, const struct stat& status) {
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

}  // namespace

std::vector<pid_t> process_ids() {
  std::vector<pid_t> ids;
  for (const std::string& name : all_names("/proc")) {
    if (const auto id = parse_number<pid_t>(name); id && id != getpid()) ids.push_back(*id);
  }
  return ids;
}

bool is_alive(pid_t pid) { return is_folder(process_folder(pid)); }

bool has_sleeping_thread(pid_t pid) {
  const fs::path threads = process_folder(pid) / "task";
  const auto sleeps = [&](const std::string& id) {
    return read_system_file(threads / id / "wchan").contains("nanosleep");
  };
  return std::ranges::any_of(all_names(threads), sleeps);
}

ProcessStatus process_status(pid_t pid) {
  const std::string text = read_system_file(process_folder(pid) / "stat");
  const auto fields = split(std::string_view(text).substr(text.rfind(')') + 1), ' ');
  if (fields.size() < 20) return {};
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  const double started = parse_number<double>(fields[19]).value_or(0) / static_cast<double>(sysconf(_SC_CLK_TCK));
  return {parse_number<pid_t>(fields[1]).value_or(0),
          Seconds(static_cast<double>(uptime.tv_sec) + static_cast<double>(uptime.tv_nsec) / 1e9 - started)};
}

Strings process_words(pid_t pid) {
  const std::string text = read_system_file(process_folder(pid) / "cmdline");
  const auto words = split(text, '\0');
  return {words.begin(), words.end()};
}

std::string process_variable(pid_t pid, std::string_view name) {
  const std::string environment = read_system_file(process_folder(pid) / "environ");
  const std::string start = fmt::format("{}=", name);
  for (const std::string_view variable : split(environment, '\0')) {
    if (variable.starts_with(start)) return std::string(variable.substr(start.size()));
  }
  return {};
}

bool leads_to(pid_t pid, const fs::path& path, const fs::path& place) {
  std::error_code ignored;
  const fs::path from_its_folder = process_folder(pid) / "cwd" / path;
  const fs::path through_its_mounts = process_folder(pid) / "root" / path.relative_path();
  return fs::equivalent(from_its_folder, place, ignored) || fs::equivalent(through_its_mounts, place, ignored);
}

std::vector<MappedFile> mapped_files(pid_t pid) {
  const std::string maps = read_system_file(process_folder(pid) / "maps");
  std::vector<MappedFile> files;
  for (const std::string_view line : split_lines(maps)) {  // 7f...-7f... r-xp 00000000 fe:00 1835011   /path
    const size_t path_start = line.find('/');
    if (path_start == std::string_view::npos) continue;
    const std::string_view path = line.substr(path_start);
    const bool is_next_part = !files.empty() && files.back().path == path;
    if (!is_next_part) files.push_back({std::string(path), parse_number<uint64_t>(split(line, ' ').at(4)).value_or(0)});
  }
  return files;
}

std::vector<OpenFile> files_open_in(pid_t pid, const std::function<bool(std::string_view)>& is_wanted) {
  const fs::path descriptors = process_folder(pid) / "fd";
  std::vector<OpenFile> files;
  for (const std::string& number : all_names(descriptors)) {
    std::error_code ignored;
    const fs::path link = descriptors / number;
    std::string path = fs::read_symlink(link, ignored);
    struct stat status{};
    if (!is_wanted(path) || stat(link.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) continue;
    // A link has the rights that its file was opened with.
    const bool is_written =
        (fs::symlink_status(link, ignored).permissions() & fs::perms::owner_write) != fs::perms::none;
    files.push_back({std::move(path), status.st_ino, is_written, link});
  }
  return files;
}

bool may_hide_a_job(const FolderStore& root) {
  struct stat status{};
  if (root.is_on_network() || fstat(root.fd(), &status) != 0) return true;
  if (!is_in_first_pid_namespace() && !is_in_containers_own_layer(root, status)) return true;

  // A job writes to its cache, so in a folder that only this user may write, any other job is root's.
  const bool is_shared = status.st_uid != geteuid() || (status.st_mode & (S_IWGRP | S_IWOTH)) != 0;
  const bool lists_all_users = is_folder("/proc/1");  // Not so under `hidepid`.
  if (is_shared && !lists_all_users) return true;
  return std::ranges::any_of(process_ids(), [&](pid_t id) {
    const fs::path process = process_folder(id);
    return is_hidden(process) && (is_shared || may_be_roots_job(process));
  });
}

}  // namespace kcache
