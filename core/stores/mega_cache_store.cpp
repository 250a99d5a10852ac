#include "formats/key.hpp"
#include "formats/mega_cache.hpp"
#include "stores/sorts.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

using Members = std::map<std::string, Artifact>;  // By path.

// Where PyTorch would unpack it.
std::string unpacked_path(const Artifact& artifact) {
  const std::string& key = artifact.key;
  const auto name = [&] { return pickle_name(must(artifact.open())); };
  if (artifact.type == "inductor" && is_key(key, 'f'))
    return fmt::format("fxgraph/{}/{}/{}", key_folder(key), key, name());
  if (artifact.type == "aot_autograd" && is_key(key, 'a')) return fmt::format("aotautograd/{}/{}", key, name());
  if (artifact.type != "autotune")
    return "other/" + replace_all(fmt::format("{} {} {:.8}", artifact.type, key, name()), "/", "_");
  if (!stays_inside(key)) throw Error::format("its member '{}' points outside the cache", key);
  return key;
}

std::optional<Artifact> artifact_at(std::string_view path) {
  const std::string key(file_name(parent_path(path)));
  if (path.starts_with("fxgraph/")) return Artifact{"inductor", key};
  if (path.starts_with("aotautograd/")) return Artifact{"aot_autograd", key};
  if (path.ends_with(".best_config") && key.size() == 2) return Artifact{"autotune", std::string(path)};
  return std::nullopt;
}

struct OpenArchive {
  FileStatus status;
  bool is_standalone = false;
  Members members;

  static OpenArchive read(const fs::path& path) try {
    InputFile file = must(InputFile::open(path));
    OpenArchive result{file.status()};
    MegaCache archive = must(MegaCache::read(std::move(file)));
    result.is_standalone = archive.is_standalone;
    // Of two tuning results with one name, the later counts.
    for (Artifact& artifact : archive.artifacts) result.members.insert_or_assign(unpacked_path(artifact), artifact);
    return result;
  } catch (const Error& error) {
    throw unusable(path, error);
  }

  [[nodiscard]] size_t shadowed() const {
    return std::ranges::count_if(members | std::views::values, &Artifact::is_shadowed);
  }

  // By rename, and only if the file is still the one that was read.
  void write(const fs::path& path) const {
    const WritableFolder directory = must(make_folder(path.parent_path()).and_then([](const FolderStore& folder) {
      return WritableFolder::open(folder, "");
    }));
    const MegaCache archive{{std::from_range, members | std::views::values}};
    const auto fill = [&](const OutputFile& output) {
      if (status.inode != 0) output.set_mode(static_cast<mode_t>(fs::status(path).permissions()));
      return archive.write(output).and_then([&]() -> Result<> {
        const FileStatus now = directory.status(path.filename()).value_or(FileStatus());
        if (now.inode == status.inode && now.modified == status.modified) return {};
        return fail("{} has changed since it was read, or is a link", path.native());
      });
    };
    must(directory.write(path.filename(), fill, 0666));
  }
};

class MegaCacheStore : public Store {
 public:
  MegaCacheStore(const fs::path& path, OpenArchive archive)
      : Store(archive.is_standalone ? Sort::artifact : Sort::mega_cache, path), archive_(std::move(archive)) {}

  [[nodiscard]] Result<InputFile> open_file(const std::string& path) const override {
    const auto member = archive_.members.find(path);
    if (member == archive_.members.end()) return std::unexpected(Error("the archive has no " + path, ENOENT));
    return member->second.open();
  }

  void walk(const Monitor& /*monitor*/, const std::function<void(Listing)>& visit) const override {
    std::vector<File> files;
    for (const auto& [path, member] : archive_.members) files.push_back({path, must(member.open()).status()});
    visit_directories(std::move(files), visit);
  }

  [[nodiscard]] size_t shadowed_members() const override { return archive_.shadowed(); }

  void remove(std::span<const File* const> files) const override {
    if (is_only_read()) throw refusal_to_change();
    OpenArchive rest = archive_;
    for (const File* file : files) rest.members.erase(file->path);
    rest.write(path());
  }

 private:
  OpenArchive archive_;
};

class MegaCacheDestination : public Destination {
 public:
  explicit MegaCacheDestination(fs::path path) : path_(std::move(path)) {
    if (is_file(path_)) archive_ = OpenArchive::read(path_);
    if (archive_.is_standalone) throw MegaCacheStore(path_, archive_).refusal_to_change();
  }

  [[nodiscard]] Store::Sort sort() const override { return Store::Sort::mega_cache; }
  [[nodiscard]] bool can_hold(std::string_view path) const override { return artifact_at(path).has_value(); }

  std::vector<bool> receive(std::span<const Parcel> parcels, const Monitor& monitor) override {
    std::vector<bool> is_new;
    for (const Parcel& parcel : parcels) {
      monitor.throw_if_stopped();
      bool has_changed = false;
      for (const Parcel::Item& item : parcel.items) has_changed |= put(item);
      is_new.push_back(has_changed);
      monitor.progress(is_new.size(), parcels.size());
    }
    if (std::ranges::contains(is_new, true) || !is_file(path_) || archive_.shadowed() > 0) archive_.write(path_);
    return is_new;
  }

 private:
  bool put(const Parcel::Item& item) {
    Artifact artifact = artifact_at(item.path).value_or(Artifact());
    artifact.open = item.open;
    const std::string path = unpacked_path(artifact);
    const bool had_secrets = archive_.members.erase(item.superseded) > 0;
    const auto there = archive_.members.find(path);
    if (there != archive_.members.end() && item.may_stay(must(there->second.open()))) return had_secrets;
    archive_.members.insert_or_assign(path, std::move(artifact));
    return true;
  }

  fs::path path_;
  OpenArchive archive_;
};

}  // namespace

std::shared_ptr<const Store> open_mega_cache(const fs::path& path) {
  return std::make_shared<MegaCacheStore>(path, OpenArchive::read(path));
}

std::unique_ptr<Destination> mega_cache_destination(const fs::path& path) {
  return std::make_unique<MegaCacheDestination>(path);
}

}  // namespace kcache
