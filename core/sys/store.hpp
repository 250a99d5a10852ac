#pragma once
#include <functional>
#include <string>
#include <vector>

#include "sys/file.hpp"
#include "sys/monitor.hpp"
#include "sys/text.hpp"
#include "sys/units.hpp"

namespace kcache {

struct File {
  std::string path;  // Relative to the store.
  FileStatus status;

  [[nodiscard]] std::string_view name() const { return file_name(path); }
};

// One directory's regular files, in name order.
struct Listing {
  std::string path;
  std::vector<File> files;
  std::string error;  // Why the directory could not be read, if so.
};

class FolderStore;

// Where a cache's files are. An archive or a server shows what it holds under the paths that it would have in a folder,
// so that one scan reads them all. Any thread may use it, and reading leaves no trace.
class Store {
 public:
  enum class Sort : uint8_t { folder, mega_cache, artifact, package, server, packed_folder };

  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  virtual ~Store() = default;

  [[nodiscard]] Sort sort() const { return sort_; }
  [[nodiscard]] bool is_folder() const { return sort_ == Sort::folder; }
  [[nodiscard]] std::string_view sort_name() const;             // "mega-cache"
  [[nodiscard]] const fs::path& path() const { return path_; }  // Absolute; of a server, its address with no password.

  // A package and a stand-alone artifact are of use only whole. So is a zip or a tar, as far as kcache goes.
  [[nodiscard]] bool is_only_read() const {
    return sort_ == Sort::package || sort_ == Sort::artifact || sort_ == Sort::packed_folder;
  }
  [[nodiscard]] Error refusal_to_change() const;

  // For what only a folder can do: compiles, locks and journals. Throws for any other store.
  [[nodiscard]] const FolderStore& folder() const;

  // How many of its members PyTorch passes over when it loads the store.
  [[nodiscard]] virtual size_t shadowed_members() const { return 0; }
  // False for a server that takes a read for a use.
  [[nodiscard]] virtual bool reads_without_trace() const { return true; }

  // Where its files can be opened by their paths, if anywhere.
  [[nodiscard]] virtual fs::path files_path() const { return path_; }

  // How many readers serve it best.
  [[nodiscard]] virtual unsigned reader_threads() const;

  [[nodiscard]] virtual Result<InputFile> open_file(const std::string& path) const = 0;
  [[nodiscard]] Result<std::string> read(const std::string& path) const;

  // Hands over each directory, perhaps from several threads at once.
  virtual void walk(const Monitor& monitor, const std::function<void(Listing)>& visit) const = 0;

  // For a mega-cache and a server. From a folder, files go one by one and under their locks, through a WritableFolder.
  virtual void remove(std::span<const File* const> files) const;

 protected:
  Store(Sort sort, fs::path path) : sort_(sort), path_(std::move(path)) {}
  Store(Store&&) = default;
  Store& operator=(Store&&) = default;

  static void visit_directories(std::vector<File> files, const std::function<void(Listing)>& visit);

 private:
  Sort sort_;
  fs::path path_;
};

// Not absolute, and with no empty part, "." or "..".
[[nodiscard]] bool stays_inside(std::string_view path);

}  // namespace kcache
