// fxgraph/xx/KEY/ and aotautograd/KEY/, each with one pickle for every set of guards.

#include "cache/entry_reader.hpp"
#include "formats/graph.hpp"
#include "formats/key.hpp"
#include "formats/wrapper.hpp"

namespace kcache {
namespace {

bool is_graph_folder(PathParts folder) {
  return folder.size() == 3 && folder[0] == "fxgraph" && is_key(folder[2], 'f');
}

bool is_autograd_folder(PathParts folder) {
  return folder.size() == 2 && folder[0] == "aotautograd" && is_key(folder[1], 'a');
}

std::string_view key_of_pickle(PathParts folder, std::string_view file) {
  const bool is_named_for_content = file.size() == key_length - 1 && is_base32(file);
  return file == "entry" || is_named_for_content ? folder.back() : "";
}

void use_binaries(EntryReader& reader, const Strings& paths) {
  for (const std::string& path : paths) reader.draft.used_keys.emplace_back(file_name(path).substr(0, key_length));
  reader.entry.loads_binaries |= !paths.empty();
}

void read_autograd(EntryReader& reader) {
  reader.entry.name = "autograd record";
  for (const File& file : reader.entry.files) {
    if (const auto record = reader.open_as<AutogradFile>(file)) {
      reader.draft.used_keys.append_range(record->keys);
      use_binaries(reader, record->loaded_binaries);
      reader.add_time(record->compile_time);
    }
  }
}

void read_graph(EntryReader& reader) {
  Entry& entry = reader.entry;
  Draft& draft = reader.draft;
  entry.name = "graph";
  for (const File& file : entry.files) {
    if (const auto graph = reader.open_as<GraphFile>(file)) {
      draft.used_keys.push_back(graph->wrapper_key());
      draft.used_keys.append_range(graph->bundled_builds());
      use_binaries(reader, graph->loaded_binaries());
      if (!draft.origin) draft.origin = graph->origin();
      draft.weight_inputs = graph->weight_inputs();
      if (graph->is_backward()) draft.phase = "backward";
      if (!reader.store.is_folder()) draft.inputs = read_wrapper(graph->wrapper_source()).value_or(Wrapper()).inputs;
      if (!graph->guards().empty()) entry.variant = "dynamic";
      reader.add_time(graph->compile_time());
    }
  }
}

}  // namespace

const KindReader autograd_reader{is_autograd_folder, key_of_pickle, read_autograd};
const KindReader graph_reader{is_graph_folder, key_of_pickle, read_graph};

}  // namespace kcache
