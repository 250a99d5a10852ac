// aoti_eager/NAMESPACE/DEVICE/: a list of kernels for each operator, and in lib/ the cache that they lie in. The lists
// name files of that cache, so all of it is one entry.
#include "cache/entry_reader.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

bool is_aoti_eager_folder(const Directory& directory) {
  return directory.parts.size() >= 3 && directory.parts[0] == "aoti_eager";
}

Holding eager_operators_of(const Directory& directory, std::string_view file) {
  const bool fits = directory.parts.size() == 3 ? file.ends_with(".json") : directory.parts[3] == "lib";
  return {"", fits ? std::string_view(directory.parts[0].begin(), directory.parts[2].end()) : ""};
}

void read_eager_operators(EntryReader& reader) {
  Entry& entry = reader.entry;
  Strings operators;
  for (const File& file : entry.files | std::views::filter(is_marker)) {
    operators.push_back(fs::path(file.name()).stem());
    reader.checked(file, reader.store.read(file.path).and_then(parse_json));
  }
  entry.name = operators.empty() ? "no operator" : join(operators, ", ");
  entry.variant = file_name(entry.key);
  reader.check_binaries();
}

}  // namespace

const KindReader aoti_eager_reader{
    .read = read_eager_operators, .recognises = is_aoti_eager_folder, .holding_of = eager_operators_of};

}  // namespace kcache
