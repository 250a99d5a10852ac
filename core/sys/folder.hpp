#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sys/file.hpp"
#include "sys/monitor.hpp"
#include "sys/text.hpp"

namespace kcache {

struct File {
  std::string path;  // Relative to the folder.
  FileStatus status;

  [[nodiscard]] std::string_view name() const { return file_name(path); }
};

// One directory's regular files, in name order.
struct Listing {
  std::string path;
  std::vector<File> files;
  std::string error;  // Why the directory could not be read, if so.
};

// Up to `limit` of the names in a directory, read without a trace. Empty for anything else.
[[nodiscard]] Strings names_in(const fs::path& path, size_t limit);

// An open folder that is looked at without a trace: no access time changes, and no link in it is followed.
class Folder {
 public:
  [[nodiscard]] static Result<Folder> open(const fs::path& path);

  [[nodiscard]] const fs::path& path() const { return path_; }  // Absolute.
  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] bool is_on_network() const;

  // How many readers serve it best. On a network file system the cost is round trips, not cores.
  [[nodiscard]] unsigned reader_threads() const;

  [[nodiscard]] Result<InputFile> open_file(const std::string& path) const;
  [[nodiscard]] Result<std::string> read(const std::string& path) const;

  // Hands over the folder and each directory below it, from several threads at once.
  void walk(const Monitor& monitor, const std::function<void(Listing)>& visit) const;

 private:
  Folder(fs::path path, Fd fd) : path_(std::move(path)), fd_(std::move(fd)) {}

  fs::path path_;
  Fd fd_;
};

}  // namespace kcache
