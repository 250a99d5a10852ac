// KEY/, in which AOTInductor builds a model ahead of time.

#include "cache/entry_reader.hpp"
#include "cache/layout.hpp"
#include "formats/kernel_source.hpp"
#include "formats/key.hpp"
#include "formats/wrapper.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

bool is_aoti_folder(PathParts folder) { return is_key(folder.front()); }

std::string_view key_of_aoti_file(PathParts folder, std::string_view file) {
  const bool is_generated = !leading_key(file).empty() && is_generated_extension(file);
  const bool is_build_file = is_one_of(file, {"CMakeLists.txt", "script.ld", "custom_objs_config.json"});
  return is_generated || is_build_file ? folder.front() : "";
}

void read_ahead_of_time_build(EntryReader& reader) {
  Entry& entry = reader.entry;
  entry.name = "AOTInductor build";
  for (const File& file : entry.files) {
    if (file.path.ends_with(".so")) reader.check_library(file);
    if (file.path.ends_with(".cpp"))
      reader.draft.used_headers.append_range(mentioned_keys(reader.source_text(file).value_or("")));
    if (file.path.ends_with("_metadata.json")) {
      if (const auto metadata = reader.checked(file, reader.store.read(file.path).and_then(parse_json)))
        entry.variant = text_member(*metadata, "AOTI_DEVICE_KEY");
    }
  }
  if (entry.state == State::ok && !entry.file_ending(".so")) entry.state = State::unbuilt;
}

}  // namespace

const KindReader aoti_reader{is_aoti_folder, key_of_aoti_file, read_ahead_of_time_build};

}  // namespace kcache
