// Timing tables, PyTorch's in cache/ and kcache's in kcache/tuning/, and tuning results that have no kernel.

#include "cache/entry_reader.hpp"
#include "formats/key.hpp"
#include "formats/tuning.hpp"

namespace kcache {
namespace {

bool is_table_folder(PathParts folder) {
  if (folder.size() == 1) return folder[0] == "cache";
  return folder.size() == 2 && folder[0] == "kcache" && folder[1] == "tuning";
}

std::string_view key_of_table(PathParts /*folder*/, std::string_view file) { return is_hex(file, 64) ? file : ""; }

void read_best_config(EntryReader& reader) {
  reader.entry.name = "tuning result";
  const File& file = reader.entry.files.front();
  if (file.status.bytes == 0) return;  // PyTorch takes an empty one for none.
  if (const auto config = reader.parse_as<BestConfig>(file)) {
    reader.draft.used_keys = {config->build};
    reader.add_time(config->tuning_time);
  }
}

void read_timing_table(EntryReader& reader) {
  Entry& entry = reader.entry;
  entry.name = "timing table";
  if (auto table = reader.parse_as<TimingTable>(entry.files.front())) {
    if (!table->operations.empty()) entry.name += ": " + join(table->operations, ", ");
    entry.variant = std::move(table->device);
    reader.draft.used_keys = std::move(table->candidate_keys);
  }
}

void read_autotune(EntryReader& reader) {
  if (reader.entry.file_ending(".best_config"))
    read_best_config(reader);
  else
    read_timing_table(reader);
}

}  // namespace

const KindReader autotune_reader{is_table_folder, key_of_table, read_autotune};

}  // namespace kcache
