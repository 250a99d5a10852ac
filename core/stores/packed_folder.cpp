// A cache folder in a zip or a tar. It is unpacked into a scratch folder to be read or added to.
#include <fcntl.h>

#include "stores/sorts.hpp"
#include "sys/packed_file.hpp"
#include "sys/scratch_folder.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

constexpr size_t max_packed_files = 1'000'000;

void unpack_member(const PackedMember& member, const FolderStore& root, std::string_view path) {
  const WritableFolder folder = must(WritableFolder::open(root, parent_path(path), WritableFolder::IfMissing::create));
  const std::string name(file_name(path));
  const auto fill = [&](const OutputFile& output) -> Result<> {
    try {
      uint64_t offset = 0;
      for (std::string_view block = member.next_block(); !block.empty(); block = member.next_block()) {
        must(output.write(offset, block));
        offset += block.size();
      }
      return {};
    } catch (const Error& error) {
      return std::unexpected(error);
    }
  };
  must(folder.write(name, fill, (member.header().mode & 0777U) | 0600U));
  const timespec time{.tv_sec = static_cast<time_t>(unix_seconds(member.header().modified))};
  utimensat(folder.fd(), name.c_str(), std::array{time, time}.data(), AT_SYMLINK_NOFOLLOW);
}

// Gives the number of members that were left out, since they are neither files nor folders.
size_t unpack_into(const fs::path& archive, const fs::path& folder) {
  const FolderStore root = must(FolderStore::open(folder));
  size_t members = 0;
  size_t left_out = 0;
  must(read_members(archive, [&](const PackedMember& member) {
    std::string_view path = member.header().path;
    if (path.empty()) throw not_a_store(archive);
    if (++members > max_packed_files)
      throw unusable(archive, Error::format("it has more than {} members", max_packed_files));
    if (S_ISDIR(member.header().mode)) return;
    if (path.starts_with("./")) path.remove_prefix(2);
    if (!stays_inside(path)) throw unusable(archive, Error::format("its member '{}' points outside of it", path));
    if (S_ISREG(member.header().mode))
      unpack_member(member, root, path);
    else
      ++left_out;
  }));
  if (members == 0) throw not_a_store(archive);
  return left_out;
}

// `tar cf warm.tar /tmp/torchinductor_ann` puts folders around the cache.
fs::path without_wrapping_folders(const fs::path& unpacked) {
  fs::path folder = unpacked;
  for (Strings names = names_in(folder, 2); names.size() == 1; names = names_in(folder, 2)) {
    const bool is_part_of_cache =
        names[0].size() == 2 || is_one_of(names[0], {"triton", "fxgraph", "aotautograd", "kcache"});
    if (is_part_of_cache || !is_folder(folder / names[0])) break;
    folder /= names[0];
  }
  return folder;
}

class PackedFolder : public Store {
 public:
  explicit PackedFolder(const fs::path& path) : Store(Sort::packed_folder, path), folder_(unpacked(path, scratch_)) {}

  [[nodiscard]] fs::path files_path() const override { return folder_.path(); }
  [[nodiscard]] Result<InputFile> open_file(const std::string& path) const override { return folder_.open_file(path); }
  void walk(const Monitor& monitor, const std::function<void(Listing)>& visit) const override {
    folder_.walk(monitor, visit);
  }

 private:
  static FolderStore unpacked(const fs::path& path, const ScratchFolder& scratch) {
    unpack_into(path, scratch.path());
    return must(FolderStore::open(without_wrapping_folders(scratch.path())));
  }

  ScratchFolder scratch_;
  FolderStore folder_;
};

class PackedDestination : public Destination {
 public:
  // The temporary folder may be small, and the archive's own has to have room.
  explicit PackedDestination(const fs::path& path)
      : path_(path), scratch_(must(make_folder(path.parent_path())).path()) {
    if (is_file(path) && unpack_into(path, scratch_.path()) > 0)
      throw Error::format("{} has links, which adding to it would lose; name a new archive", path.native());
    folder_ = folder_destination(without_wrapping_folders(scratch_.path()));
  }

  [[nodiscard]] Store::Sort sort() const override { return Store::Sort::folder; }
  [[nodiscard]] bool can_hold(std::string_view /*path*/) const override { return true; }

  std::vector<bool> receive(std::span<const Parcel> parcels, const Monitor& monitor) override {
    std::vector<bool> is_new = folder_->receive(parcels, monitor);
    if (std::ranges::contains(is_new, true)) must(write_archive(scratch_.path(), path_));
    return is_new;
  }

 private:
  fs::path path_;
  ScratchFolder scratch_;
  std::unique_ptr<Destination> folder_;
};

}  // namespace

std::shared_ptr<const Store> open_packed_folder(const fs::path& path) { return std::make_shared<PackedFolder>(path); }

std::unique_ptr<Destination> packed_destination(const fs::path& path) {
  return std::make_unique<PackedDestination>(path);
}

}  // namespace kcache
