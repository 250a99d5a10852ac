// One directory of Triton's own cache.

#include "formats/triton_build.hpp"

#include "cache/entry_reader.hpp"
#include "formats/key.hpp"

namespace kcache {
namespace {

void read_first_ir(EntryReader& reader, const File& file) {
  const auto read_head = [](const InputFile& input) { return input.read_part(0, 1024); };
  const auto head = reader.checked(file, reader.store.open_file(file.path).and_then(read_head));
  auto location = head ? triton_source_location(*head) : std::nullopt;
  if (!location) return;
  if (const std::string_view key = file_name(location->file).substr(0, key_length); is_key(key)) {
    reader.draft.built_from = key;
  } else {
    location->function = reader.entry.name;
    reader.draft.origin = std::move(location);
  }
}

void read_triton_build(EntryReader& reader) {
  Entry& entry = reader.entry;
  const File* group = nullptr;
  bool has_binary = false;
  for (const File& file : entry.files) {
    const TritonFile role = triton_file_role(file.name());
    if (role == TritonFile::foreign) continue;
    entry.name = triton_file_stem(file.name());
    if (role == TritonFile::group) group = &file;
    if (role == TritonFile::first_ir) read_first_ir(reader, file);
    if (role == TritonFile::timings) entry.variant = timings_variant;
    if (role == TritonFile::launcher) entry.variant = host_module_variant;
    has_binary |= role == TritonFile::binary || role == TritonFile::launcher;
    if (file.status.bytes == 0 && role != TritonFile::first_ir && role != TritonFile::later_ir)
      reader.damage(file, "it is empty");
  }
  if (group && !has_binary) {
    entry.state = State::broken;
    entry.findings.push_back({.cause = "cache-entry-missing", .form = "gpu-binary", .file = group->path});
  } else if (!has_binary && entry.variant.empty() && entry.state == State::ok) {
    entry.state = State::unbuilt;
  }
}

}  // namespace

const KindReader triton_build_reader{.read = read_triton_build};

}  // namespace kcache
