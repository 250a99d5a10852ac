#include "sys/writable_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <random>

#include "sys/hash.hpp"

namespace kcache {
namespace {

Result<> write_all(const Fd& fd, std::string_view bytes, const fs::path& path) {
  while (fd && !bytes.empty()) {
    const ssize_t count = ::write(fd.get(), bytes.begin(), bytes.size());
    if (count < 0 && errno != EINTR) break;
    bytes.remove_prefix(static_cast<size_t>(std::max<ssize_t>(count, 0)));
  }
  if (!fd || !bytes.empty()) return fail_errno("write", path.native());
  return {};
}

}  // namespace

Result<WritableFolder> WritableFolder::open(const FolderStore& root, std::string_view path, IfMissing if_missing) {
  WritableFolder directory(root.path(), Fd(fcntl(root.fd(), F_DUPFD_CLOEXEC, 0)));
  for (const std::string_view part : split(path, '/')) {
    if (part == "..") return fail("{} leads out of {}", path, root.path().native());
    const std::string name(part);
    const fs::path next_path = directory / name;
    if (if_missing == IfMissing::create && mkdirat(directory.fd(), name.c_str(), 0777) != 0 && errno != EEXIST) {
      return fail_errno("make the folder", next_path.native());
    }
    Fd next = open_unnoticed(directory.fd(), name.c_str(), O_DIRECTORY | O_NOFOLLOW);
    if (!next) return fail_errno("open the folder", next_path.native());
    directory = WritableFolder(next_path, std::move(next));
  }
  return directory;
}

std::optional<FileStatus> WritableFolder::status(const std::string& name) const {
  struct stat status{};
  const bool is_regular = fstatat(fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 && S_ISREG(status.st_mode);
  return is_regular ? std::optional(FileStatus::of(status)) : std::nullopt;
}

Fd WritableFolder::create(const std::string& name, int flags, mode_t mode) const {
  return Fd(openat(fd(), name.c_str(), flags | O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC, mode));
}

Result<> WritableFolder::write(const std::string& name, std::string_view bytes, mode_t mode) const {
  return write(name, [&](const OutputFile& output) { return output.write(0, bytes); }, mode);
}

Result<> WritableFolder::write(const std::string& name, const std::function<Result<>(const OutputFile&)>& fill,
                               mode_t mode) const {
  const std::string temporary = temporary_name();
  Fd file = create(temporary, O_EXCL, mode);
  if (!file) return fail_errno("write", (*this / name).native());
  Result<> result = fill({std::move(file), *this / name}).and_then([&] { return rename(temporary, name); });
  if (!result) unlinkat(fd(), temporary.c_str(), 0);
  return result;
}

Result<> WritableFolder::append(const std::string& name, std::string_view bytes) const {
  return write_all(create(name, O_APPEND, 0666), bytes, *this / name);
}

Result<> WritableFolder::rename(const std::string& from, const std::string& to) const {
  if (renameat(fd(), from.c_str(), fd(), to.c_str()) != 0) return fail_errno("rename a file to", (*this / to).native());
  return {};
}

Result<> WritableFolder::remove(const std::string& name) const {
  if (unlinkat(fd(), name.c_str(), 0) != 0 && errno != ENOENT) return fail_errno("remove", (*this / name).native());
  return {};
}

void WritableFolder::touch(const std::string& name) const {
  utimensat(fd(), name.c_str(), nullptr, AT_SYMLINK_NOFOLLOW);
}

std::string WritableFolder::temporary_name() {
  std::random_device random;  // Containers that share a cache often share a pid too.
  return fmt::format(".{}.{}.tmp", getpid(), uint64_t{random()} << 16U ^ random());
}

std::string WritableFolder::temporary_folder_name() { return "tmp." + sha256_hex(temporary_name()).substr(0, 36); }

Result<FolderStore> make_folder(const fs::path& path) {
  std::error_code error;
  fs::create_directories(path, error);
  if (error)
    return std::unexpected(
        Error(fmt::format("cannot make the folder {}: {}", path.native(), error.message()), error.value()));
  return FolderStore::open(path);
}

Result<> check_writable(const fs::path& path) {
  if (is_folder(path)) return fail("cannot write {}: it is a folder", path.native());
  const fs::path target = is_file(path) ? path : fs::absolute(path).parent_path();
  if (access(target.c_str(), W_OK) != 0) return fail_errno("write", path.native());
  return {};
}

Result<> write_file(const fs::path& path, std::string_view bytes) {
  return write_all(Fd(::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)), bytes, path);
}

}  // namespace kcache
