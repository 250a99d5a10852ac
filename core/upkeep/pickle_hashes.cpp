#include "upkeep/pickle_hashes.hpp"

#include "formats/key.hpp"
#include "sys/folder_store.hpp"
#include "sys/hash.hpp"

namespace kcache {

Result<bool> is_named_for_content(const Store& store, const File& pickle) {
  Sha256 hash;
  const auto hash_all = [&](const InputFile& input) {
    return input.read_blocks(0, [&](std::string_view block) { hash.add(block); });
  };
  const auto matches_name = [&] { return short_base32(hash.finish()) == pickle.name(); };
  return store.open_file(pickle.path).and_then(hash_all).transform(matches_name);
}

HeadStart::HeadStart(const fs::path& root)
    : thread_([this, root](const std::stop_token& stop) { hash_graphs(root, stop); }) {}

SoundPickles HeadStart::finish() {
  thread_.request_stop();
  thread_.join();
  return std::move(sound_);
}

void HeadStart::hash_graphs(const fs::path& root, const std::stop_token& stop) {
  const Result<FolderStore> graphs = FolderStore::open(root / "fxgraph");
  if (!graphs) return;
  graphs->walk({}, [&](const Listing& listing) {
    for (const File& file : listing.files) {
      if (stop.stop_requested() || !is_named_for_content(*graphs, file).value_or(false)) continue;
      const std::scoped_lock lock(mutex_);
      sound_.emplace("fxgraph/" + file.path, file.status);
    }
  });
}

}  // namespace kcache
