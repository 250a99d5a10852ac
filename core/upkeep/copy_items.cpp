#include "upkeep/copy_items.hpp"

#include "formats/elf.hpp"
#include "formats/journal.hpp"
#include "formats/key.hpp"
#include "formats/secret_files.hpp"
#include "formats/secrets.hpp"
#include "formats/serving.hpp"
#include "formats/triton_build.hpp"
#include "formats/wrapper.hpp"
#include "sys/json.hpp"
#include "sys/scratch_folder.hpp"

namespace kcache {
namespace {

bool is_pickled(const Entry& entry) { return entry.kind == Kind::graph || entry.kind == Kind::autograd; }

bool is_trace(const Entry& entry, const File& file) {
  const bool is_log = file.path.ends_with(".log") || file.path.ends_with(".log.gz");
  return is_log && (entry.kind == Kind::journal || file.name().starts_with("dedicated_log_torch_trace_"));
}

// Triton takes a build for absent unless every path in its group is there.
std::string moved_group(const std::string& text, const fs::path& folder) {
  Json group = parse_json(text).value_or(Json());
  if (!member(group, "child_paths").is_object()) return text;
  for (const auto& [name, path] : group["child_paths"].items()) path = folder / file_name(name);
  return dump_json(group);
}

std::string blanked_journal(std::string_view text) {
  std::string blanked;
  for (const std::string_view line : split_lines(text))
    blanked += without_environment_values(with_harmless_command(line)) + "\n";
  return blanked;
}

Result<InputFile> blanked_trace(const fs::path& trace) {
  const ScratchFolder scratch;
  const fs::path blanked = scratch / trace.filename().native();
  return write_blanked_trace(trace, blanked).and_then([&] { return InputFile::open(blanked); });
}

// Other absolute paths stay: those in a wrapper or a pickle are part of its key.
Result<InputFile> content_of(const Snapshot& cache, const Entry& entry, const File& file, const fs::path& final_place,
                             std::string_view path) {
  const auto rewritten = [&](auto rewrite) {
    return cache.root.read(file.path).transform(rewrite).transform(InputFile::holding);
  };
  if (is_trace(entry, file)) return blanked_trace(cache.path_of(file));
  if (entry.kind == Kind::journal) return rewritten(blanked_journal);
  if (entry.kind == Kind::triton_build && triton_file_role(file.name()) == TritonFile::group)
    return rewritten([&](const std::string& text) { return moved_group(text, final_place / parent_path(path)); });
  if (file.name() == serving_factors_file)
    return rewritten([](const std::string& text) { return factors_without_secrets(text).value_or("{}"); });
  if (entry.kind == Kind::serving && is_serving_index(file.name()) && file.path.ends_with(".py"))
    return rewritten([&](const std::string& text) {
      return moved_index(text, (final_place / entry.area / "").parent_path().native());
    });

  Result<InputFile> input = cache.root.open_file(file.path);
  const bool may_hold_graphs =
      is_pickled(entry) || entry.kind == Kind::serving || entry.kind == Kind::precompile || entry.kind == Kind::other;
  if (!input || !may_hold_graphs) return input;
  return blank_file(*std::move(input)).transform([](BlankedFile&& blanked) { return std::move(blanked.content); });
}

// Whether a file of the target that differs from ours is one that a job made there, and no damaged or outdated copy.
bool is_targets_own(const Entry& entry, const File& file, const fs::path& final_place, InputFile there) {
  if (entry.kind == Kind::autotune || file.path.ends_with(".best_config"))
    return there.read_all().and_then(check_json).has_value();
  if (entry.kind == Kind::wrapper && file.path.ends_with(".py")) {  // PyTorch 2.6 writes its header's new path into it.
    const std::string code = there.read_all().value_or("");
    return code.contains("#include \"" + final_place.native()) && read_wrapper(code).has_value();
  }
  if (is_self_contained(entry.kind)) return false;  // Its files belong together.
  const bool is_library = entry.kind != Kind::other && file.path.ends_with(".so");
  return is_library && there.size() != file.status.bytes &&
         check_binary(std::move(there), BinaryCheck::content).has_value();
}

// On a server, the same key may hold a variant under other guards.
bool is_sound_variant(const Entry& entry, InputFile there) {
  auto blanked = blank_file(std::move(there));
  if (!blanked || blanked->has_changed) return false;
  return entry.kind == Kind::graph ? GraphFile::read(std::move(blanked->content)).has_value()
                                   : AutogradFile::read(std::move(blanked->content)).has_value();
}

mode_t mode_of(const Snapshot& cache, const Entry& entry, const File& file) {
  if (is_recording(entry) || is_trace(entry, file)) return 0600;
  std::error_code error;
  const fs::perms permissions = entry.kind == Kind::other && cache.root.is_folder()
                                    ? fs::symlink_status(cache.path_of(file), error).permissions()
                                    : fs::perms::unknown;
  if (permissions != fs::perms::unknown) return static_cast<mode_t>(permissions & fs::perms::all);
  return file.path.ends_with(".so") || file.path.ends_with(".exe") ? 0777 : 0666;
}

}  // namespace

Result<Parcel::Item> item_to_copy(const Snapshot& cache, const Entry& entry, const File& file, const std::string& path,
                                  const fs::path& final_place) {
  Result<InputFile> original = cache.root.open_file(file.path);
  if (!original) return std::unexpected(original.error());
  Parcel::Item item{.path = path, .mode = mode_of(cache, entry, file)};
  // A file that kcache does not know may be the source of such a build.
  if (has_trait(entry.kind, trait::ninja_build) || entry.kind == Kind::other) item.modified = file.status.modified;
  item.open = [&cache, &entry, &file, final_place, path] { return content_of(cache, entry, file, final_place, path); };
  if (!is_pickled(entry)) {
    item.may_stay = [&entry, &file, final_place](InputFile there) {
      return is_targets_own(entry, file, final_place, std::move(there));
    };
    return item;
  }

  // A pickle is named for its content, which blanking changes, and which a server's listing does not tell.
  item.may_stay = [&entry](InputFile there) { return is_sound_variant(entry, std::move(there)); };
  const Result<BlankedFile> blanked = blank_file(*std::move(original));
  if (!blanked) return std::unexpected(blanked.error());
  const bool is_from_server = cache.root.sort() == Store::Sort::server;
  if (is_from_server || (blanked->has_changed && file.name() != "entry")) {
    item.path = fmt::format("{}/{}", parent_path(path), pickle_name(blanked->content));
    if (!is_from_server) item.superseded = path;
  }
  item.is_named_for_content = file_name(item.path) != "entry";
  return item;
}

}  // namespace kcache
