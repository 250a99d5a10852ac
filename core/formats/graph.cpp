#include "formats/graph.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <ranges>

#include "formats/key.hpp"
#include "formats/key_parts.hpp"
#include "formats/post_grad.hpp"
#include "formats/secrets.hpp"
#include "formats/wrapper.hpp"

namespace kcache {
namespace {

std::optional<Seconds> nanoseconds(Pickle::Value value) {
  return value.integer().transform([](int64_t count) { return Seconds(std::chrono::nanoseconds(count)); });
}

// Only a C++ wrapper has any, so the text of most graphs stays unread.
Strings binaries_of_graph(Pickle::Value graph) {
  if (graph["fx_kwargs"]["cpp_wrapper"].integer() != 1) return {};
  return loaded_binaries(graph["source_code"].text().value_or(""));
}

}  // namespace

Result<GraphFile> GraphFile::read(InputFile file) {
  return Pickle::read(std::move(file)).and_then([](Pickle&& pickle) -> Result<GraphFile> {
    GraphFile graph(std::move(pickle));
    if (!is_key(graph.wrapper_key())) return fail("it does not hold a compiled graph");
    return graph;
  });
}

std::optional<Seconds> GraphFile::compile_time() const { return nanoseconds(pickle_.root()["_time_taken_ns"]); }

bool GraphFile::is_backward() const { return pickle_.root()["fx_kwargs"]["is_backward"].integer() == 1; }

std::vector<LineStart> GraphFile::linemap() const {
  std::vector<LineStart> linemap;
  for (const Pickle::Value pair : pickle_.root()["cache_linemap"].items()) {
    linemap.push_back(
        {static_cast<int>(pair.at(0).integer().value_or(0)), parse_stack(pair.at(1).text().value_or(""))});
  }
  std::ranges::stable_sort(linemap, {}, &LineStart::line);
  return linemap;
}

std::vector<int64_t> GraphFile::weight_inputs() const {
  std::vector<int64_t> positions;
  for (const Pickle::Value item : pickle_.root()["fx_kwargs"]["static_input_idxs"].items())
    positions.push_back(item.integer().value_or(-1));
  std::ranges::sort(positions);
  return positions;
}

std::optional<Frame> GraphFile::origin() const {
  // Every stack starts at the compiled function, so a few are enough, however large the graph.
  std::optional<Frame> best;
  for (const Pickle::Value pair : pickle_.root()["cache_linemap"].items() | std::views::take(16)) {
    const Stack stack = parse_stack(pair.at(1).text().value_or(""));
    const Frame* frame = compiled_frame(stack);
    if (frame && (!best || owner_of(frame->file) < owner_of(best->file))) best = *frame;
    if (best && owner_of(best->file) == Owner::user) break;
  }
  if (best) return best;
  const PostGradGraph graph(post_grad_graph());
  return graph.lines().empty() ? std::nullopt : std::optional(graph.lines().back());
}

std::vector<Pickle::Value> GraphFile::bundle() const {
  const Pickle::Value bundle = pickle_.root()["_triton_bundle"];
  return (bundle["kernel_artifacts"].is_none() ? bundle : bundle["kernel_artifacts"])
      .items();  // In 2.6 it is the list itself.
}

Strings GraphFile::loaded_binaries() const { return binaries_of_graph(pickle_.root()); }

Strings GraphFile::bundled_builds() const {
  Strings names;
  for (const Pickle::Value build : bundle()) names.push_back(build["kernel_hash"].text().value_or(""));
  return names;
}

Values GraphFile::bundled_files(std::string_view build, bool (*is_wanted)(std::string_view name)) const {
  Values files;
  for (const Pickle::Value copy : bundle()) {
    if (copy["kernel_hash"].text() != build) continue;
    for (const Pickle::Value file : copy["artifacts"].items()) {
      const std::string name = file["filename"].text().value_or("");
      if (!is_wanted || is_wanted(name)) files[name] = file["payload"].bytes().value_or("");
    }
  }
  return files;
}

std::map<std::string, std::vector<Stack>> GraphFile::kernel_stacks() const {
  std::map<std::string, std::vector<Stack>> stacks;
  const auto launches = nlohmann::json::parse(text("inductor_provenance_stack_traces_str"), nullptr, false);
  if (!launches.is_object()) return stacks;
  for (const auto& [launch, texts] : launches.items()) {  // "cpp_fused_sin_0:1"
    for (const auto& stack : texts) {
      if (stack.is_string())
        stacks[launch.substr(0, launch.find(':'))].push_back(parse_stack(stack.get<std::string>()));
    }
  }
  return stacks;
}

Strings GraphFile::key_lines() const {
  Strings lines;
  for (const Pickle::Value line : pickle_.root()["_fx_graph_cache_debug_lines"].items())
    lines.push_back(line.text().value_or(""));
  return lines;
}

std::string GraphFile::runnable_script() const { return without_environment_values(text("runnable_graph_str")); }

GraphFile::KeyComponent GraphFile::key_component(std::string_view name) const {
  const KeyParts parts = KeyPartPool().read(key_lines());
  const KeyPart* part = find_part(parts, name);
  return part ? KeyComponent{part->hash, part->text} : KeyComponent();
}

Result<AutogradFile> AutogradFile::read(InputFile file) {
  return Pickle::read(std::move(file)).and_then([](const Pickle& pickle) -> Result<AutogradFile> {
    const Pickle::Value record = pickle.root();
    if (record["compiled_fw"].is_none()) return fail("it does not hold an autograd record");
    AutogradFile result{.compile_time = nanoseconds(record["forward_time_taken_ns"])};
    if (result.compile_time) *result.compile_time += nanoseconds(record["backward_time_taken_ns"]).value_or(Seconds(0));
    for (const Pickle::Value graph : {record["compiled_fw"], record["compiled_bw"]}) {
      for (const Pickle::Value key :
           {graph["fx_graph_cache_info"].at(0), graph["fx_graph_cache_key"], graph["result"]["cache_key"]}) {
        if (auto text = key.text()) result.keys.push_back(*std::move(text));
      }
      result.loaded_binaries.append_range(binaries_of_graph(graph["result"]));
    }
    return result;
  });
}

}  // namespace kcache
