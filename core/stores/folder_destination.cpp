#include "stores/sorts.hpp"
#include "sys/directory.hpp"

namespace kcache {
namespace {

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
      const bool is_staged = parcel.is_one_directory && !Directory::open(root_, folder);
      is_new.push_back(is_staged ? put_directory(parcel, folder) : put_files(parcel));
      monitor.progress(is_new.size(), parcels.size());
    }
    return is_new;
  }

 private:
  [[nodiscard]] Directory directory(std::string_view path) const {
    return must(Directory::open(root_, path, Directory::IfMissing::create));
  }

  static bool put(const Directory& directory, const Parcel::Item& item) {
    const std::string name(file_name(item.path));
    if (directory.status(name)) return false;
    const InputFile content = must(item.open());
    const mode_t mode = name.ends_with(".so") || name.ends_with(".exe") ? 0777 : 0666;
    must(directory.write(name, [&](const OutputFile& output) { return output.copy(content); }, mode));
    return true;
  }

  [[nodiscard]] bool put_files(const Parcel& parcel) const {
    bool is_new = false;
    for (const Parcel::Item& item : parcel.items) is_new |= put(directory(parent_path(item.path)), item);
    return is_new;
  }

  [[nodiscard]] bool put_directory(const Parcel& parcel, std::string_view folder) const {
    const Directory parent = directory(parent_path(folder));
    const std::string passing = Directory::temporary_folder_name();
    const Directory stage = directory((fs::path(parent_path(folder)) / passing).native());
    std::error_code ignored;
    try {
      for (const Parcel::Item& item : parcel.items) put(stage, item);
    } catch (const Error&) {
      fs::remove_all(parent / passing, ignored);
      throw;
    }
    if (parent.rename(passing, std::string(file_name(folder)))) return true;
    fs::remove_all(parent / passing, ignored);
    return put_files(parcel);  // A job made the directory meanwhile.
  }

  Folder root_;
};

}  // namespace

std::unique_ptr<Destination> folder_destination(const fs::path& path) {
  return std::make_unique<FolderDestination>(path);
}

}  // namespace kcache
