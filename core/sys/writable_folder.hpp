#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "sys/folder_store.hpp"

namespace kcache {

// A directory inside a cache, open for changes. No link was followed to reach it, and none is followed from it.
class WritableFolder {
 public:
  enum class IfMissing : uint8_t { fail, create };
  [[nodiscard]] static Result<WritableFolder> open(const FolderStore& root, std::string_view path,
                                                   IfMissing if_missing = IfMissing::fail);

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] fs::path operator/(std::string_view name) const { return path_ / name; }

  // Nothing unless it is a regular file.
  [[nodiscard]] std::optional<FileStatus> status(const std::string& name) const;

  // The file appears whole or not at all.
  [[nodiscard]] Result<> write(const std::string& name, std::string_view bytes, mode_t mode = 0666) const;
  [[nodiscard]] Result<> write(const std::string& name, const std::function<Result<>(const OutputFile&)>& fill,
                               mode_t mode) const;
  [[nodiscard]] Result<> append(const std::string& name, std::string_view bytes) const;
  [[nodiscard]] Result<> rename(const std::string& from, const std::string& to) const;
  [[nodiscard]] Result<> remove(const std::string& name) const;  // What is gone already is no error.

  // Sets a file's modification time to now, if it can.
  void touch(const std::string& name) const;

  // ".<pid>.<number>.tmp", as PyTorch names its own.
  [[nodiscard]] static std::string temporary_name();
  // As Triton names its own, so that one left by a kill is scratch to the next scan.
  [[nodiscard]] static std::string temporary_folder_name();

 private:
  WritableFolder(fs::path path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}
  [[nodiscard]] Fd create(const std::string& name, int flags, mode_t mode) const;

  fs::path path_;
  Fd fd_;
};

// Makes the folder and those above it, if need be.
[[nodiscard]] Result<FolderStore> make_folder(const fs::path& path);

// For a file that the user named, outside any cache.
Result<> write_file(const fs::path& path, std::string_view bytes);

// Whether that would work, before long work whose result it is to hold. It makes no file.
[[nodiscard]] Result<> check_writable(const fs::path& path);

}  // namespace kcache
