#include "build/headers.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <atomic>

#include "sys/hash.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

// Size and time settle it for nearly every header. A fresh checkout changes the time alone, and costs a hash.
bool is_unchanged(const Manifest::Header& header) {
  struct stat found{};
  if (header.sha256.empty() || stat(header.path.c_str(), &found) != 0) return false;
  const FileStatus status = FileStatus::of(found);
  if (status.bytes != header.bytes) return false;
  return status.modified.time_since_epoch().count() == header.modified_ns ||
         read_file(header.path).transform(sha256_hex) == header.sha256;
}

}  // namespace

bool are_unchanged(std::span<const Manifest::Header> headers) {
  constexpr unsigned max_threads = 4;  // More cost longer to start than they save.
  std::atomic<bool> are_same = true;
  parallel_for(headers.size(), std::min(usable_cores(), max_threads), {}, [&](size_t i) {
    if (are_same && !is_unchanged(headers[i])) are_same = false;
  });
  return are_same;
}

std::vector<Manifest::Header> stamp_headers(const Strings& paths, Moment compile_start) {
  std::vector<Manifest::Header> headers(paths.size());
  parallel_for(paths.size(), usable_cores(), {}, [&](size_t i) {
    headers[i].path = fs::absolute(paths[i]);
    const auto file = InputFile::open(paths[i]);
    if (!file || (file->status().modified > compile_start && file->status().modified <= now())) return;
    headers[i] = {headers[i].path, file->size(), file->status().modified.time_since_epoch().count(),
                  sha256_hex(file->read(0, file->size()))};
  });
  return headers;
}

}  // namespace kcache
