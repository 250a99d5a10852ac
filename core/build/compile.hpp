#pragma once

#include <optional>
#include <string>

#include "build/journal_writer.hpp"
#include "host/compiler.hpp"
#include "sys/file_lock.hpp"
#include "sys/writable_folder.hpp"

// The steps that every build shares, whoever asked for it.

namespace kcache {

// For a compiler, and for the wait for a lock. It is PyTorch's own for the latter.
inline constexpr Seconds default_time_limit = std::chrono::minutes(10);

struct CompileJob {
  std::string key;
  std::string source_name;
  Strings argv;         // Names the real output after its last -o. It is recorded so.
  Strings extra_words;  // For this call alone.
  Seconds time_limit = default_time_limit;
  bool keeps_output = true;
};

// Compiles to a temporary name in `directory`, and renames on success, so that a kill leaves nothing that counts as
// built. The caller holds the entry's lock.
[[nodiscard]] Found<void> compile(const CompileJob& job, const WritableFolder& directory, JournalWriter& journal,
                                  const Monitor& monitor);

[[nodiscard]] Found<FileLock> lock_entry(const FolderStore& root, const std::string& lock_path, Seconds time_limit,
                                         const Monitor& monitor);

// The finding for an error of the file system in a cache.
[[nodiscard]] Finding disk_finding(const Error& error, const fs::path& root);

template <class T>
[[nodiscard]] Found<T> on_disk(Result<T> result, const fs::path& root) {
  return std::move(result).transform_error([&](const Error& error) { return disk_finding(error, root); });
}

// The position of the word after the last -o.
[[nodiscard]] std::optional<size_t> output_position(const Strings& argv);

}  // namespace kcache
