#include "cache/entry.hpp"

#include <algorithm>

#include "formats/key.hpp"
#include "formats/manifest.hpp"
#include "formats/serving.hpp"
#include "formats/triton_build.hpp"

namespace kcache {
namespace {

const File* first_with_ending(const Entry& entry, std::initializer_list<std::string_view> endings) {
  for (const std::string_view ending : endings) {
    if (const File* file = entry.file_ending(ending)) return file;
  }
  return nullptr;
}

// Most files of a cache are in Triton's builds, so a scan gains by not reading their names again.
bool has_only_own_output(const Entry& entry) { return entry.kind == Kind::triton_build; }

}  // namespace

void put_in_order(std::vector<EntryIndex>& entries) {
  std::ranges::sort(entries);
  entries.erase(std::ranges::unique(entries).begin(), entries.end());
}

const File* Entry::file_ending(std::string_view ending) const {
  const auto found = std::ranges::find_if(files, [&](const File& file) { return file.path.ends_with(ending); });
  return found == files.end() ? nullptr : &*found;
}

const File* Entry::lock_file() const {
  if (has_only_own_output(*this)) return nullptr;
  return file_ending(kind == Kind::extension ? "/lock" : ".lock");
}

const File* Entry::source_file() const {
  if (kind == Kind::serving) return first_with_ending(*this, {"computation_graph.py", ".py"});
  if (has_trait(kind, trait::ninja_build)) return file_ending("/build.ninja");  // It has the commands.
  if (kind == Kind::tilelang) return first_with_ending(*this, {"/device_kernel.cu", "/kernel.cu"});
  return kind == Kind::other ? nullptr : first_with_ending(*this, {".py", ".kernel.cpp", ".cpp", ".cu", ".h", ".ttir"});
}

const File* Entry::output_file() const { return first_with_ending(*this, {".so", ".exe", ".o"}); }

std::string Entry::short_id() const {
  if (is_self_contained(kind)) return is_hex(id, 64) ? id.substr(0, 10) : id;
  if (!is_keyed(kind) || (id != key && area.empty())) return id;
  // Each rank has the same keys, and of the path that tells them apart only the hash, the rank and the device matter.
  Strings place;
  for (const std::string_view part : split(text_after(id, "@"), '/')) {
    if (part.contains("_cache") || is_one_of(part, {"torch_aot_compile", "fxgraph", "aotautograd", "triton"}) ||
        part == key.substr(std::min<size_t>(1, key.size()), 2))
      continue;
    place.emplace_back(is_hex(part, 64) ? part.substr(0, 10) : part);
  }
  return id == key ? id.substr(0, 10) : fmt::format("{:.10}@{}", key, join(place, "/"));
}

bool is_loaded_binary(const Entry& entry) {
  return entry.kind == Kind::triton && first_with_ending(entry, {".cubin", ".hsaco", ".spv"}) != nullptr;
}

bool is_lock(const File& file) {
  if (!file.path.ends_with("/lock")) return file.path.ends_with(".lock");
  // A C++ extension's. These two have one of that name that goes with its directory.
  const std::string_view folder = file_name(parent_path(file.path));
  return !is_triton_build_name(folder) && !folder.starts_with("inline_extension_");
}

bool always_stays(const Entry& entry, const File& file) {
  if (has_only_own_output(entry)) return false;
  return is_lock(file) || (file.path.ends_with(".h") && file_name(parent_path(file.path)) == "precompiled_headers");
}

bool is_marker(const File& file) {
  return file.path.ends_with(".load_ok") || file.path.ends_with(Manifest::suffix) ||
         triton_file_role(file.name()) == TritonFile::group || is_serving_index(file.name()) ||
         (file.path.starts_with("aoti_eager/") && file.path.ends_with(".json") && !file.path.contains("/lib/"));
}

}  // namespace kcache
