#include "sys/file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

namespace kcache {

Fd::~Fd() {
  const int pending = errno;
  if (fd_ >= 0) close(fd_);
  errno = pending;
}

FileStatus FileStatus::of(const struct stat& status) {
  const auto moment = [](const timespec& time) {
    constexpr time_t range = 9'000'000'000;  // What 64 bits of nanoseconds hold.
    return Moment(std::chrono::seconds(std::clamp(time.tv_sec, -range, range)) +
                  std::chrono::nanoseconds(time.tv_nsec));
  };
  return {static_cast<uint64_t>(status.st_size), status.st_ino, moment(status.st_mtim), moment(status.st_atim)};
}

Result<InputFile> InputFile::open(const fs::path& path) {
  return adopt(open_unnoticed(AT_FDCWD, path.c_str(), 0), path.native());
}

Result<InputFile> InputFile::adopt(Fd fd, std::string_view name) {
  struct stat status{};
  if (!fd || fstat(fd.get(), &status) != 0) return fail_errno("read", name);
  if (!S_ISREG(status.st_mode)) return fail("{} is not a regular file", name);
  return InputFile(std::move(fd), FileStatus::of(status));
}

InputFile InputFile::holding(std::string bytes) {
  const FileStatus status{.bytes = bytes.size()};
  return {status, [bytes = std::move(bytes)](std::span<char> buffer, uint64_t offset) {
            return bytes.copy(buffer.data(), buffer.size(), offset);
          }};
}

InputFile InputFile::part_of(std::shared_ptr<const InputFile> whole, uint64_t start, uint64_t length) {
  const FileStatus status{length, 0, whole->status().modified, whole->status().accessed};
  return {status, [whole = std::move(whole), start](std::span<char> buffer, uint64_t offset) {
            return whole->read_into(buffer, start + offset);
          }};
}

size_t InputFile::read_into(std::span<char> buffer, uint64_t offset) const {
  const size_t wanted = std::min<uint64_t>(buffer.size(), size() - std::min(offset, size()));
  if (reader_) {
    const size_t given = wanted == 0 ? 0 : reader_(buffer.first(wanted), offset);
    if (given < wanted) errno = EIO;
    return given;
  }
  size_t filled = 0;
  while (filled < wanted) {
    const ssize_t count = pread(fd_.get(), &buffer[filled], wanted - filled, static_cast<off_t>(offset + filled));
    if (count < 0 && errno == EINTR) continue;
    if (count == 0) errno = ENODATA;  // It has shrunk since it was opened.
    if (count <= 0) break;
    filled += static_cast<size_t>(count);
  }
  return filled;
}

std::string InputFile::read(uint64_t offset, uint64_t length) const {
  std::string bytes;
  bytes.resize_and_overwrite(std::min({length, size() - std::min(offset, size()), max_text_bytes}),
                             [&](char* data, size_t room) { return read_into({data, room}, offset); });
  return bytes;
}

Result<std::string> InputFile::read_part(uint64_t offset, uint64_t length) const {
  const uint64_t wanted = std::min(length, size() - std::min(offset, size()));
  if (wanted > max_text_bytes)
    return std::unexpected(Error("the file is larger than the limit of " + format_bytes(max_text_bytes), EFBIG));
  std::string bytes = read(offset, wanted);
  if (bytes.size() != wanted) return fail_errno("read", "the file");
  return bytes;
}

Result<std::string> InputFile::read_all() const { return read_part(0, size()); }

Result<> InputFile::read_blocks(uint64_t from, const std::function<void(std::string_view)>& take) const {
  std::array<char, 128 << 10> block;
  for (size_t count = 0; (count = read_into(block, from)) > 0; from += count) take({block.data(), count});
  if (from < size()) return fail_errno("read", "the file");
  return {};
}

Result<> OutputFile::write(uint64_t offset, std::string_view bytes) const {
  for (size_t done = 0; done < bytes.size();) {
    const ssize_t count = pwrite(fd_.get(), &bytes[done], bytes.size() - done, static_cast<off_t>(offset + done));
    if (count < 0 && errno != EINTR) return fail_errno("write", path_.native());
    done += std::max<ssize_t>(count, 0);
  }
  return {};
}

Result<> OutputFile::copy(const InputFile& content) const {
  Result<> written;
  uint64_t offset = 0;
  const auto take = [&](std::string_view block) {
    if (written) written = write(std::exchange(offset, offset + block.size()), block);
  };
  return content.read_blocks(0, take).and_then([&] { return written; });
}

Result<std::string> read_file(const fs::path& path) { return InputFile::open(path).and_then(&InputFile::read_all); }

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

bool is_folder(const fs::path& path) {
  std::error_code ignored;
  return fs::is_directory(path, ignored);
}

}  // namespace kcache
