#pragma once

#include <sys/stat.h>

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "sys/error.hpp"
#include "sys/units.hpp"

namespace kcache {

namespace fs = std::filesystem;

// The most that is read into memory from one file. Real sources and tables stay under a tenth of it.
inline constexpr uint64_t max_text_bytes = uint64_t{256} << 20;

class Fd {
 public:
  explicit Fd(int fd = -1) : fd_(fd) {}
  Fd(Fd&& other) noexcept : fd_(std::exchange(other.fd_, -1)) {}
  Fd& operator=(Fd&& other) noexcept {
    std::swap(fd_, other.fd_);
    return *this;
  }
  ~Fd();

  [[nodiscard]] int get() const { return fd_; }
  explicit operator bool() const { return fd_ >= 0; }

 private:
  int fd_;
};

// Opens for reading without changing the access time, where the kernel allows that: for the file's owner and for root.
[[nodiscard]] Fd open_unnoticed(int folder, const char* path, int flags);

struct FileStatus {
  uint64_t bytes = 0;
  uint64_t inode = 0;
  Moment modified;
  Moment accessed;

  [[nodiscard]] static FileStatus of(const struct stat& status);
  bool operator==(const FileStatus&) const = default;
};

// A regular file, or what stands for one in an archive or on a server. A real one is read with pread: unlike a mapping,
// that survives another process cutting it short.
class InputFile {
 public:
  [[nodiscard]] static Result<InputFile> open(const fs::path& path);
  [[nodiscard]] static Result<InputFile> adopt(Fd fd, std::string_view name);
  [[nodiscard]] static InputFile holding(std::string bytes);
  [[nodiscard]] static InputFile part_of(std::shared_ptr<const InputFile> whole, uint64_t start, uint64_t length);

  // Is never asked for what lies beyond the size.
  using Reader = std::function<size_t(std::span<char> buffer, uint64_t offset)>;
  InputFile(const FileStatus& status, Reader reader) : status_(status), reader_(std::move(reader)) {}

  [[nodiscard]] const FileStatus& status() const { return status_; }
  [[nodiscard]] uint64_t size() const { return status_.bytes; }

  // These give less than was asked where the file ends, and where it cannot be read, which sets errno.
  [[nodiscard]] size_t read_into(std::span<char> buffer, uint64_t offset) const;
  [[nodiscard]] std::string read(uint64_t offset, uint64_t length) const;

  // An error of these has an errno, and says nothing about the content. The first gives less only where the file ends.
  [[nodiscard]] Result<std::string> read_part(uint64_t offset, uint64_t length) const;
  [[nodiscard]] Result<std::string> read_all() const;
  Result<> read_blocks(uint64_t from, const std::function<void(std::string_view)>& take) const;

  // Stops the kernel from reading ahead into parts that will be skipped.
  void expect_seeks() const;

 private:
  InputFile(Fd fd, const FileStatus& status) : fd_(std::move(fd)), status_(status) {}

  Fd fd_;
  FileStatus status_;
  Reader reader_;
};

// A new file that is being filled.
class OutputFile {
 public:
  OutputFile(Fd fd, fs::path path) : fd_(std::move(fd)), path_(std::move(path)) {}

  [[nodiscard]] Result<> write(uint64_t offset, std::string_view bytes) const;
  [[nodiscard]] Result<> copy(const InputFile& content) const;
  void set_mode(mode_t mode) const { fchmod(fd_.get(), mode); }  // Whatever the umask.

 private:
  Fd fd_;
  fs::path path_;
};

[[nodiscard]] Result<std::string> read_file(const fs::path& path);

// These follow links, and are false on any error.
[[nodiscard]] bool is_file(const fs::path& path);
[[nodiscard]] bool is_folder(const fs::path& path);

}  // namespace kcache
