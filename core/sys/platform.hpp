// What each operating system answers in its own way. sys/linux/ has Linux's answers.
#pragma once

#include <set>

#include "sys/store.hpp"

namespace kcache {

[[nodiscard]] std::string system_description();  // "Debian GNU/Linux 12, Linux 6.1.0, glibc 2.36"

// Lines such as "model name : ..." and "flags : sse2 avx", of the first core at least.
[[nodiscard]] std::string cpu_description();

// How toolkits name their folders for this system and processor: "x86_64-linux".
[[nodiscard]] std::string platform_name();

// The regular files of a directory under the open folder `root`. Adds the paths of its directories to `subdirectories`.
[[nodiscard]] Listing list_directory(int root, std::string path, Strings& subdirectories);

[[nodiscard]] bool is_network_file_system(int fd);

// Waits, and gives the positions of those files that any process had open for writing and closed meanwhile.
[[nodiscard]] std::set<size_t> files_closed_within(Seconds time, std::span<const fs::path> files);

}  // namespace kcache
