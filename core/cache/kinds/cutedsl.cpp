// Objects that the CuTe DSL compiled: cutedsl_compile_cache/HASH.o for Inductor, and quack/SOURCES/HASH.o, with a
// HASH.lock, for the QuACK kernels in PyTorch.
#include "cache/entry_reader.hpp"
#include "formats/key.hpp"

namespace kcache {
namespace {

bool is_cutedsl_folder(const Directory& directory) {
  if (directory.parts.size() == 2) return directory.parts[0] == "quack";
  return directory.listing.path == "cutedsl_compile_cache";
}

Holding cutedsl_object_of(const Directory& directory, std::string_view file) {
  const std::string_view hash = file.substr(0, file.find('.'));
  const bool fits = is_hex(hash, hash.size()) && is_one_of(file.substr(hash.size()), {".o", ".lock"});
  return {directory.listing.path, fits ? hash : ""};
}

void read_cutedsl_object(EntryReader& reader) {
  Entry& entry = reader.entry;
  entry.name = entry.area.starts_with("quack") ? "QuACK kernel" : "CuTe DSL kernel";
  if (const File* object = entry.file_ending(".o")) reader.check_library(*object);
}

}  // namespace

const KindReader cutedsl_reader{
    .read = read_cutedsl_object, .recognises = is_cutedsl_folder, .holding_of = cutedsl_object_of};

}  // namespace kcache
