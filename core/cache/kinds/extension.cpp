// What torch.utils.cpp_extension builds with ninja: py313_cu130/NAME/, or NAME/ under $TORCH_EXTENSIONS_DIR.
#include <re2/re2.h>

#include "cache/entry_reader.hpp"
#include "sys/environment.hpp"

namespace kcache {
namespace {

bool is_python_folder(std::string_view name) {
  static const RE2 pattern(R"(py3\d+[a-z]*_(?:cpu|cu\d+|rocm\d+))");
  return RE2::FullMatch(name, pattern);
}

// Elsewhere a folder with a build.ninja may be somebody's project, with their sources in it.
bool is_under_extensions_root(const Directory& directory) {
  if (directory.parts.size() == 2) return is_python_folder(directory.parts[0]);
  const fs::path& root = directory.store.path();
  const std::string name = root.filename();
  std::error_code ignored;
  return is_python_folder(name) || name == "torch_extensions" ||
         fs::equivalent(root, environment_variable("TORCH_EXTENSIONS_DIR").value_or(""), ignored);
}

// Up to PyTorch 2.13 the file itself is the lock, and is made with every permission. From 2.14 on it is made like any
// other, is locked with flock, and stays.
bool is_baton(const Store& store, const std::string& lock) {
  std::error_code error;
  const fs::perms permissions = fs::symlink_status(store.files_path() / lock, error).permissions();
  return !error && (permissions & fs::perms::owner_exec) != fs::perms::none;
}

bool is_extension_folder(const Directory& directory) {
  const size_t depth = directory.parts.size();
  if (depth == 0 || depth > 2 || directory.parts.back().starts_with("inline_extension_")) return false;
  const std::string& path = directory.listing.path;
  if (!directory.has("build.ninja"))
    return directory.has("lock") && is_under_extensions_root(directory) && is_baton(directory.store, path + "/lock");
  if (is_under_extensions_root(directory)) return true;
  const std::string own_name = fmt::format("-DTORCH_EXTENSION_NAME={}", directory.parts.back());
  return depth == 1 && directory.store.read(path + "/build.ninja").value_or("").contains(own_name);
}

Holding extension_of(const Directory& directory, std::string_view file) {
  const std::string_view name = directory.parts.back();
  const bool is_built =
      file.ends_with(".o") || file.ends_with(".o.d") || (file.starts_with(name) && file.ends_with(".so"));
  const bool is_ninjas = is_one_of(file, {"build.ninja", ".ninja_log", ".ninja_deps", ".ninja_lock", "lock"});
  const bool is_inline = is_one_of(file, {"main.cpp", "cuda.cu", "sycl.sycl"}) && is_under_extensions_root(directory);
  return {directory.path_before(directory.parts.size() - 1), is_built || is_ninjas || is_inline ? name : ""};
}

void read_extension(EntryReader& reader) {
  Entry& entry = reader.entry;
  entry.name = entry.key;
  entry.variant = parent_path(entry.area);
  reader.check_binaries();
  if (entry.state == State::ok && !entry.file_ending(".so")) entry.state = State::unbuilt;

  // settle_states takes this back if a build holds it.
  const File* lock = entry.lock_file();
  if (!lock || !is_baton(reader.store, lock->path)) return;
  entry.state = State::broken;
  entry.findings.push_back({.cause = "stale-lock", .arguments = {{"name", entry.name}}, .file = lock->path});
}

}  // namespace

const KindReader extension_reader{
    .read = read_extension, .recognises = is_extension_folder, .holding_of = extension_of};

}  // namespace kcache
