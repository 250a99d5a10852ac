// A .pt2 package (torch/export/pt2_archive), seen from 2.6 to 2.14: a ZIP of members that are not compressed, and from
// 2.8 on lie under one top directory. A model's files are in data/aotinductor/<model>/.
#include <fcntl.h>
#include <unistd.h>
#include <zip.h>

#include "stores/sorts.hpp"
#include "sys/units.hpp"

namespace kcache {
namespace {

constexpr int64_t max_package_members = 1'000'000;

// libzip allows one thread at a time on an archive.
class Zip {
 public:
  explicit Zip(const fs::path& path) {
    const Fd fd = open_unnoticed(AT_FDCWD, path.c_str(), 0);
    if (!fd) throw fail_errno("read", path.native()).error();
    int code = 0;
    const int copy = fcntl(fd.get(), F_DUPFD_CLOEXEC, 0);
    archive_.reset(zip_fdopen(copy, 0, &code));
    if (archive_) return;
    close(copy);
    throw Error("it is cut short, or its list of members is damaged");
  }

  [[nodiscard]] std::vector<zip_stat_t> members() const {
    const int64_t count = zip_get_num_entries(archive_.get(), 0);
    if (count > max_package_members) throw Error::format("it has more than {} members", max_package_members);
    std::vector<zip_stat_t> list(count);
    for (const auto [index, member] : std::views::enumerate(list)) {
      if (zip_stat_index(archive_.get(), index, ZIP_FL_ENC_RAW, &member) != 0)
        throw Error(zip_strerror(archive_.get()));
    }
    return list;
  }

  // Reading to the end has libzip compare the checksum.
  void read_whole(const zip_stat_t& member, const std::function<void(std::string_view)>& take) const {
    const std::scoped_lock lock(mutex_);
    const Stream stream = open(member);
    if (!stream) throw Error::format("its member {} cannot be read: {}", member.name, zip_strerror(archive_.get()));
    std::string block(std::min<uint64_t>(member.size + 1, 1 << 20), '\0');
    uint64_t total = 0;
    int64_t count = 0;
    while (total <= member.size && (count = zip_fread(stream.get(), block.data(), block.size())) > 0) {
      total += count;
      take({block.data(), static_cast<size_t>(count)});
    }
    // PyTorch can be told to write no checksums.
    if (total != member.size || (count < 0 && member.crc != 0))
      throw Error::format("its member {} has a wrong checksum or size", member.name);
  }

  size_t read_part(const zip_stat_t& member, std::span<char> buffer, uint64_t offset) const {
    const std::scoped_lock lock(mutex_);
    const Stream stream = open(member);
    if (!stream || zip_fseek(stream.get(), static_cast<int64_t>(offset), SEEK_SET) != 0) return 0;
    return std::max<int64_t>(zip_fread(stream.get(), buffer.data(), buffer.size()), 0);
  }

 private:
  using Stream = std::unique_ptr<zip_file_t, int (*)(zip_file_t*)>;

  [[nodiscard]] Stream open(const zip_stat_t& member) const {
    return {zip_fopen_index(archive_.get(), member.index, 0), zip_fclose};
  }

  std::unique_ptr<zip_t, void (*)(zip_t*)> archive_{nullptr, zip_discard};
  mutable std::mutex mutex_;
};

class PackageStore : public Store {
 public:
  explicit PackageStore(const fs::path& path)
      : Store(Sort::package, path), status_(must(InputFile::open(path)).status()), zip_(std::make_shared<Zip>(path)) {
    const std::vector<zip_stat_t> all = zip_->members();
    const auto marker =
        std::ranges::find(all, "archive_format", [](const zip_stat_t& member) { return file_name(member.name); });
    if (marker == all.end()) throw Error("it is a ZIP file, but no .pt2 package");
    const std::string_view top =
        std::string_view(marker->name).substr(0, std::string_view(marker->name).rfind('/') + 1);

    uint64_t stored_bytes = 0;
    uint64_t expanded_bytes = 0;
    for (const zip_stat_t& member : all) {
      const std::string_view name = member.name;
      if (name.ends_with('/')) continue;
      if (!stays_inside(name)) throw Error::format("its member '{}' points outside the package", name);
      (member.comp_method == ZIP_CM_STORE ? stored_bytes : expanded_bytes) +=
          std::min<uint64_t>(member.size, 1ULL << 42U);
      if (stored_bytes > status_.bytes) throw Error("its members are larger than the file");
      if (expanded_bytes > max_text_bytes)
        throw Error::format("its compressed members expand to more than the limit of {}", format_bytes(max_text_bytes));
      members_.emplace(name.substr(name.starts_with(top) ? top.size() : 0), member);
    }
    for (const zip_stat_t& member : members_ | std::views::values) zip_->read_whole(member, [](std::string_view) {});
  }

  [[nodiscard]] Result<InputFile> open_file(const std::string& path) const override {
    const auto found = members_.find(path);
    if (found == members_.end()) return std::unexpected(Error("the package has no " + path, ENOENT));
    const zip_stat_t& member = found->second;
    if (member.comp_method == ZIP_CM_STORE) {
      return InputFile(status_of(member), [zip = zip_, member](std::span<char> buffer, uint64_t offset) {
        return zip->read_part(member, buffer, offset);
      });
    }
    std::string content;
    zip_->read_whole(member, [&](std::string_view block) { content += block; });
    return InputFile::holding(std::move(content));
  }

  void walk(const Monitor& /*monitor*/, const std::function<void(Listing)>& visit) const override {
    std::vector<File> files;
    for (const auto& [path, member] : members_) files.push_back({path, status_of(member)});
    visit_directories(std::move(files), visit);
  }

 private:
  [[nodiscard]] FileStatus status_of(const zip_stat_t& member) const {
    return {member.size, 0, status_.modified, status_.accessed};
  }

  FileStatus status_;
  std::shared_ptr<const Zip> zip_;
  std::map<std::string, zip_stat_t> members_;
};

}  // namespace

std::shared_ptr<const Store> open_package(const fs::path& path) try {
  return std::make_shared<PackageStore>(path);
} catch (const Error& error) {
  throw unusable(path, error);
}

}  // namespace kcache
