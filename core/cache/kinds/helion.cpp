// HASH.best_config, in helion/ or in $HELION_CACHE_DIR: the winner of a search that may have taken an hour. The builds
// in triton/ beside it are Triton's own.
#include "cache/entry_reader.hpp"
#include "formats/key.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

bool is_helion_folder(const Directory& directory) { return is_one_of(directory.listing.path, {"", "helion"}); }

Holding helion_winner_of(const Directory& /*directory*/, std::string_view file) {
  const std::string_view hash = file.substr(0, 64);
  return {"", is_hex(hash, 64) && file.substr(64) == ".best_config" ? hash : ""};
}

void read_helion_winner(EntryReader& reader) {
  Entry& entry = reader.entry;
  entry.name = "Helion tuning result";
  const File& file = entry.files.front();
  const std::optional<Json> winner = reader.checked(file, reader.store.read(file.path).and_then(parse_json));
  if (!winner) return;
  const Json& key = member(member(*winner, "key"), "fields");
  if (const std::string source = text_member(key, "kernel_source_hash"); !source.empty())
    entry.name += fmt::format(" for kernel {:.8}", source);
  entry.variant = text_member(key, "hardware");
}

}  // namespace

const KindReader helion_reader{
    .read = read_helion_winner, .recognises = is_helion_folder, .holding_of = helion_winner_of};

}  // namespace kcache
