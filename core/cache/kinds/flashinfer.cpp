// Under VERSION/ARCHITECTURES/: a module's build in cached_ops/NAME/, its sources in generated/NAME/, and its lock in
// cached_ops/tmp/. What was downloaded into cubins/ is left alone, since a machine may not be able to fetch it again.
#include "cache/entry_reader.hpp"

namespace kcache {
namespace {

bool is_flashinfer_folder(const Directory& directory) {
  const PathParts parts = directory.parts;
  if (parts.size() < 2 || parts.size() > 4) return false;
  const size_t sort = parts.size() - 2;
  if (parts[sort] == "cached_ops") return parts.back() == "tmp" || directory.has("build.ninja");
  // Sources that several modules share have no build of their name, and no lock.
  return parts[sort] == "generated" && directory.store.open_file(fmt::format(
                                           "{}cached_ops/{}/build.ninja", directory.path_before(sort), parts.back()));
}

Holding flashinfer_module_of(const Directory& directory, std::string_view file) {
  const std::string_view area = directory.path_before(directory.parts.size() - 2);
  if (directory.parts.back() != "tmp") return {area, directory.parts.back()};
  return {area, file.ends_with(".lock") ? file.substr(0, file.rfind('.')) : ""};
}

void read_flashinfer_module(EntryReader& reader) {
  Entry& entry = reader.entry;
  entry.name = entry.key;
  entry.variant = parent_path(entry.area);
  reader.check_binaries();
  if (entry.state == State::ok && !entry.file_ending(".so")) entry.state = State::unbuilt;
}

}  // namespace

const KindReader flashinfer_reader{
    .read = read_flashinfer_module, .recognises = is_flashinfer_folder, .holding_of = flashinfer_module_of};

}  // namespace kcache
