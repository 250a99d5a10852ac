// VERSION/PLATFORM/kernels/HASH/, and the same under autotuner/. Older releases have fewer folders above the hash.
// TileLang takes no lock: it renames a whole directory into place.
#include <re2/re2.h>

#include "cache/entry_reader.hpp"
#include "formats/key.hpp"

namespace kcache {
namespace {

bool is_tilelang_folder(const Directory& directory) {
  const PathParts parts = directory.parts;
  if (parts.empty() || parts.size() > 4 || !is_hex(parts.back(), 64)) return false;
  const bool is_in_place = parts.size() == 1 || is_one_of(parts[parts.size() - 2], {"kernels", "autotuner"});
  return is_in_place && (directory.has("device_kernel.cu") || directory.has("wrapped_kernel.cu"));
}

Holding tilelang_kernel_of(const Directory& directory, std::string_view /*file*/) {
  return {directory.path_before(directory.parts.size() - 1), directory.parts.back()};
}

void read_tilelang_kernel(EntryReader& reader) {
  static const RE2 kernel(R"(__global__ void (?:__launch_bounds__\([^)]*\) )?(\w+))");
  Entry& entry = reader.entry;
  const File* source = entry.source_file();
  const std::string code = source ? reader.source_text(*source).value_or("") : "";
  if (!RE2::PartialMatch(code, kernel, &entry.name)) entry.name = "TileLang kernel";
  if (entry.file_ending("/best_config.json")) entry.variant = "tuned";
  reader.require({"params.pkl"});
  reader.require({"kernel_lib.so", "executable.so", "kernel.cubin", "kernel.py"});
  reader.check_binaries();
}

}  // namespace

const KindReader tilelang_reader{
    .read = read_tilelang_kernel, .recognises = is_tilelang_folder, .holding_of = tilelang_kernel_of};

}  // namespace kcache
