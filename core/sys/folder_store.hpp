#pragma once

#include <functional>
#include <string>
#include <vector>

#include "sys/store.hpp"

namespace kcache {

// Up to `limit` of the names in a directory, read without a trace. Empty for anything else.
[[nodiscard]] Strings names_in(const fs::path& path, size_t limit);

// The regular files in a folder and below it, in order. Links are followed, and no folder is entered twice. Throws when
// a folder cannot be read.
[[nodiscard]] std::vector<fs::path> files_below(const fs::path& folder);

// An open folder that is looked at without a trace: no access time changes, and no link in it is followed.
class FolderStore : public Store {
 public:
  [[nodiscard]] static Result<FolderStore> open(const fs::path& path);

  [[nodiscard]] int fd() const { return fd_.get(); }
  [[nodiscard]] bool is_on_network() const;

  // On a network file system the cost is round trips, not cores.
  [[nodiscard]] unsigned reader_threads() const override;
  [[nodiscard]] Result<InputFile> open_file(const std::string& path) const override;
  void walk(const Monitor& monitor, const std::function<void(Listing)>& visit) const override;

 private:
  FolderStore(fs::path path, Fd fd) : Store(Sort::folder, std::move(path)), fd_(std::move(fd)) {}

  Fd fd_;
};

}  // namespace kcache
