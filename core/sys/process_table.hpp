// The other processes of this machine, as far as it shows them to this user. One that is hidden or gone gives nothing.
#pragma once

#include <sys/types.h>

#include "sys/folder_store.hpp"

namespace kcache {

[[nodiscard]] std::vector<pid_t> process_ids();  // All but this one.
[[nodiscard]] bool is_alive(pid_t pid);
[[nodiscard]] bool has_sleeping_thread(pid_t pid);

struct ProcessStatus {
  pid_t parent = 0;
  Seconds age{};
};
[[nodiscard]] ProcessStatus process_status(pid_t pid);

[[nodiscard]] Strings process_words(pid_t pid);

// As it was when the process started. Empty when it was not set.
[[nodiscard]] std::string process_variable(pid_t pid, std::string_view name);

// Whether `path` leads to `place` for that process, which has its own current folder and perhaps its own mounts.
[[nodiscard]] bool leads_to(pid_t pid, const fs::path& path, const fs::path& place);

struct MappedFile {
  std::string path;  // As the process sees it.
  uint64_t inode = 0;
};
[[nodiscard]] std::vector<MappedFile> mapped_files(pid_t pid);

struct OpenFile {
  std::string path;  // As the process sees it.
  uint64_t inode = 0;
  bool is_written = false;
  fs::path way_in;  // Opens it from this process.
};
// The regular files with a path that `is_wanted` picks. No other is touched, since it may lie on a dead mount.
[[nodiscard]] std::vector<OpenFile> files_open_in(pid_t pid, const std::function<bool(std::string_view)>& is_wanted);

// Whether a job that these functions do not show could be using a folder: on another host, in another container, or as
// another user.
[[nodiscard]] bool may_hide_a_job(const FolderStore& root);

}  // namespace kcache
