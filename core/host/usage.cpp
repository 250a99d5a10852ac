#include "host/usage.hpp"

#include <algorithm>

#include "formats/key.hpp"
#include "sys/process_table.hpp"

namespace kcache {
namespace {

bool is_pytorch_library(const MappedFile& file) { return file.path.contains("/libtorch"); }

}  // namespace

bool has_loaded_pytorch(pid_t pid) { return std::ranges::any_of(mapped_files(pid), is_pytorch_library); }

bool has_as_cache(pid_t pid, const fs::path& root) {
  const std::string chosen = process_variable(pid, "TORCHINDUCTOR_CACHE_DIR");
  if (chosen.empty()) return root.filename().native().starts_with("torchinductor_");
  return leads_to(pid, chosen, root);
}

Usage Usage::of(const Store& root) {
  std::error_code ignored;
  const std::string inside = fs::weakly_canonical(root.path(), ignored).native() + "/";
  const auto may_be_in_cache = [&](std::string_view path) {
    return path.starts_with(inside) || is_key(file_name(path).substr(0, key_length));
  };
  const auto is_of_cache = [&](const MappedFile& file) { return file.path.contains(inside); };

  Usage usage{.may_have_unseen_job = root.is_folder() && may_hide_a_job(root.folder())};
  for (const pid_t pid : process_ids()) {
    const std::vector<MappedFile> mapped = mapped_files(pid);
    if (std::ranges::any_of(mapped, is_pytorch_library))
      usage.has_running_job |= std::ranges::any_of(mapped, is_of_cache) || has_as_cache(pid, root.path());

    for (const MappedFile& file : mapped) {
      if (may_be_in_cache(file.path)) usage.open_files.emplace(file.inode, file_name(file.path));
    }
    for (const OpenFile& file : files_open_in(pid, may_be_in_cache))
      usage.open_files.emplace(file.inode, file_name(file.path));
  }
  return usage;
}

}  // namespace kcache
