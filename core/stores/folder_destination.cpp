#include <fcntl.h>

#include "stores/sorts.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

bool have_same_bytes(const InputFile& one, const InputFile& other) {
  if (one.size() != other.size()) return false;
  bool is_same = true;
  uint64_t offset = 0;
  const auto compare = [&](std::string_view block) {
    is_same = is_same && other.read(offset, block.size()) == block;
    offset += block.size();
  };
  return one.read_blocks(0, compare) && is_same;
}

// Others may read it, though it is meant for its owner alone.
bool is_too_open(const fs::path& file, mode_t mode) {
  constexpr mode_t others = S_IRWXG | S_IRWXO;
  struct stat status{};
  return (mode & others) == 0 && lstat(file.c_str(), &status) == 0 && (status.st_mode & others) != 0;
}

void set_modified(const WritableFolder& folder, std::string_view name, Moment moment) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(moment);
  const std::array<timespec, 2> times{
      {{0, UTIME_OMIT}, {seconds.time_since_epoch().count(), (moment - seconds).count()}}};
  utimensat(folder.fd(), std::string(name).c_str(), times.data(), AT_SYMLINK_NOFOLLOW);
}

class FolderDestination : public Destination {
 public:
  explicit FolderDestination(const fs::path& path) : root_(must(make_folder(path))) {}

  [[nodiscard]] Store::Sort sort() const override { return Store::Sort::folder; }
  [[nodiscard]] bool can_hold(std::string_view /*path*/) const override { return true; }

  std::vector<bool> receive(std::span<const Parcel> parcels, const Monitor& monitor) override {
    std::vector<bool> is_new;
    for (const Parcel& parcel : parcels) {
      monitor.throw_if_stopped();
      const std::string_view folder = parent_path(parcel.items.front().path);
      const bool is_staged = parcel.is_one_directory && !WritableFolder::open(root_, folder);
      is_new.push_back(is_staged ? put_directory(parcel, folder) : put_files(parcel));
      monitor.progress(is_new.size(), parcels.size());
    }
    return is_new;
  }

 private:
  [[nodiscard]] WritableFolder directory(std::string_view path) const {
    return must(WritableFolder::open(root_, path, WritableFolder::IfMissing::create));
  }

  [[nodiscard]] bool has_already(const Parcel::Item& item, const InputFile& content) const {
    Result<InputFile> there = root_.open_file(item.path);
    if (!there) return false;
    return have_same_bytes(*there, content) || (!item.is_named_for_content && item.may_stay(*std::move(there)));
  }

  static void write(const WritableFolder& directory, const Parcel::Item& item, const InputFile& content) {
    const auto fill = [&](const OutputFile& output) { return output.copy(content); };
    must(directory.write(std::string(file_name(item.path)), fill, item.mode));
  }

  [[nodiscard]] bool put(const Parcel::Item& item) const {
    const WritableFolder folder = directory(parent_path(item.path));
    const InputFile content = must(item.open());
    const bool is_new = !has_already(item, content) || is_too_open(folder / file_name(item.path), item.mode);
    if (is_new) write(folder, item, content);
    if (item.modified) set_modified(folder, file_name(item.path), *item.modified);
    if (!item.superseded.empty()) must(folder.remove(std::string(file_name(item.superseded))));
    return is_new;
  }

  [[nodiscard]] bool put_files(const Parcel& parcel) const {
    bool is_new = false;
    for (const Parcel::Item& item : parcel.items) is_new |= put(item);
    return is_new;
  }

  [[nodiscard]] bool put_directory(const Parcel& parcel, std::string_view folder) const {
    const WritableFolder parent = directory(parent_path(folder));
    const std::string passing = WritableFolder::temporary_folder_name();
    const WritableFolder stage = directory((fs::path(parent_path(folder)) / passing).native());
    std::error_code ignored;
    try {
      for (const Parcel::Item& item : parcel.items) write(stage, item, must(item.open()));
    } catch (const Error&) {
      fs::remove_all(parent / passing, ignored);
      throw;
    }
    if (parent.rename(passing, std::string(file_name(folder)))) return true;
    fs::remove_all(parent / passing, ignored);
    return put_files(parcel);  // A job made the directory meanwhile.
  }

  FolderStore root_;
};

}  // namespace

std::unique_ptr<Destination> folder_destination(const fs::path& path) {
  return std::make_unique<FolderDestination>(path);
}

}  // namespace kcache
