// cache/kernel.NAME.HASH/. DeepGEMM takes no lock: it renames a whole directory into place, and aborts on one that
// lacks its source or its binary.
#include "cache/entry_reader.hpp"

namespace kcache {
namespace {

bool is_deep_gemm_folder(const Directory& directory) {
  return directory.parts.size() == 2 && directory.parts[0] == "cache" && directory.parts[1].starts_with("kernel.");
}

Holding deep_gemm_kernel_of(const Directory& directory, std::string_view file) {
  const bool fits = is_one_of(file, {"kernel.cu", "kernel.cubin", "kernel.ptx", "kernel.sass"});
  return {"", fits ? directory.parts[1] : ""};
}

void read_deep_gemm_kernel(EntryReader& reader) {
  Entry& entry = reader.entry;
  entry.name = text_between(entry.key, ".", ".");
  reader.require({"kernel.cu"});
  reader.require({"kernel.cubin"});
  reader.check_binaries();
}

}  // namespace

const KindReader deep_gemm_reader{
    .read = read_deep_gemm_kernel, .recognises = is_deep_gemm_folder, .holding_of = deep_gemm_kernel_of};

}  // namespace kcache
