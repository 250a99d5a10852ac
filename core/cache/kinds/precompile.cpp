// dynamo/HASH/entry: a function that TORCH_CACHING_PRECOMPILE saved, with its guards and graphs.
#include "cache/entry_reader.hpp"
#include "formats/key.hpp"
#include "formats/pickle.hpp"

namespace kcache {
namespace {

bool is_precompile_folder(const Directory& directory) {
  return directory.parts.size() == 2 && directory.parts[0] == "dynamo" && is_hex(directory.parts[1], 64);
}

Holding precompiled_of(const Directory& directory, std::string_view file) {
  return {"", file == "entry" ? directory.parts[1] : ""};
}

void read_precompiled(EntryReader& reader) {
  Entry& entry = reader.entry;
  entry.name = "precompiled function";
  const std::optional<Pickle> pickle = reader.open_as<Pickle>(entry.files.front());
  if (!pickle) return;
  const Pickle::Value dynamo = pickle->root()["dynamo"];
  entry.name = dynamo["fn_name"].text().value_or(entry.name);
  entry.variant = dynamo["codes"].at(0)["python_code"]["co_filename"].text().value_or("");
}

}  // namespace

const KindReader precompile_reader{
    .read = read_precompiled, .recognises = is_precompile_folder, .holding_of = precompiled_of};

}  // namespace kcache
