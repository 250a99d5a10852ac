#include <fcntl.h>
#include <sys/mman.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "build/compile.hpp"
#include "probes/check.hpp"

namespace kcache {
namespace {

// One precompiled header takes about 150 MiB, and one large model some thousands of files.
constexpr uint64_t low_bytes = 512 << 20;
constexpr uint64_t low_inodes = 10'000;
constexpr size_t test_bytes = 64 << 10;

// PyTorch would make the cache's folder, so the nearest one that exists is what must allow it.
fs::path nearest_existing(fs::path path) {
  std::error_code ignored;
  while (!fs::exists(path, ignored) && path.has_relative_path()) path = path.parent_path();
  return path;
}

bool can_map_as_code(const fs::path& file) {
  const Fd fd(open(file.c_str(), O_RDONLY | O_CLOEXEC));
  void* mapping = mmap(nullptr, test_bytes, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd.get(), 0);
  return mapping != MAP_FAILED && munmap(mapping, test_bytes) == 0;
}

bool locks_exclude(const FolderStore& folder) {
  const auto first = FileLock::acquire(folder, "test.lock", Seconds(0));
  const auto second = FileLock::acquire(folder, "test.lock", Seconds(0));
  return first && !second && second.error().code() == EWOULDBLOCK;
}

CheckResult try_folder(const fs::path& cache) {
  const Arguments naming{{"folder", cache}};
  const ScratchFolder scratch(nearest_existing(cache));
  const FolderStore folder = must(FolderStore::open(scratch.path()));
  must(must(WritableFolder::open(folder, "")).write("test.so", std::string(test_bytes, 'k')));

  if (!can_map_as_code(scratch / "test.so"))
    return failed({.cause = "noexec-cache-dir", .form = "folder", .arguments = naming});
  if (!locks_exclude(folder)) return failed({.cause = "locks-unsupported", .form = "folder", .arguments = naming});
  if (is_folder(cache / "locks") && access((cache / "locks").c_str(), W_OK) != 0)
    return failed({.cause = "cache-not-writable", .form = "locks"});

  struct statvfs space{};
  fstatvfs(folder.fd(), &space);
  const uint64_t free_bytes = space.f_bavail * space.f_frsize;
  if (free_bytes < low_bytes)
    return warned(
        {.cause = "disk-full", .form = "few-bytes", .arguments = {{"folder", cache}, {"free", ByteCount{free_bytes}}}});
  if (space.f_files > 0 && space.f_favail < low_inodes)
    return warned(
        {.cause = "disk-full", .form = "few-files", .arguments = {{"folder", cache}, {"files", space.f_favail}}});
  if (folder.is_on_network()) return warned({.cause = "cache-race", .form = "folder", .arguments = naming});
  if (!user_name()) return warned({.cause = "unknown-uid", .form = "probed", .arguments = {{"uid", getuid()}}});
  return passed(fmt::format("{} takes writes, locks and code; {} free", cache.native(), format_bytes(free_bytes)));
}

}  // namespace

CheckResult check_cache_dir(const CheckContext& context) {
  try {
    return try_folder(context.cache);
  } catch (const Error& error) {
    Finding finding = disk_finding(error, context.cache);
    finding.form = "folder";  // The error names a scratch folder, which would only puzzle.
    finding.arguments["folder"] = context.cache;
    finding.arguments["error"] = std::generic_category().message(error.code());
    return failed(std::move(finding));
  }
}

}  // namespace kcache
