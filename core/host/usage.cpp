#include "host/usage.hpp"

#include <sys/stat.h>
#include <unistd.h>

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
  return chosen.empty() ? root.filename().native().starts_with("torchinductor_")
                        : fs::equivalent(process / "cwd" / chosen, root, ignored);
}

Usage Usage::of(const Store& root) {
  std::error_code ignored;
  const std::string inside = fs::weakly_canonical(root.path(), ignored).native() + "/";
  const auto may_be_in_cache = [&](std::string_view path) {
    return path.starts_with(inside) || is_key(file_name(path).substr(0, key_length));
  };

  Usage usage;
  for (const pid_t id : process_ids()) {
    const fs::path process = fmt::format("/proc/{}", id);
    const std::string maps = read_system_file(process / "maps");
    const bool is_pytorch = has_text(maps, "/libtorch");
    usage.has_pytorch_process |= is_pytorch;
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
