#include "diagnose/changes.hpp"

#include <algorithm>
#include <ranges>

#include "formats/graph.hpp"
#include "formats/python_text.hpp"
#include "formats/serving.hpp"
#include "sys/parallel.hpp"
#include "sys/unicode.hpp"

namespace kcache {
namespace {

using PartPair = std::pair<const KeyPart*, const KeyPart*>;  // Before and after. One may be null.

constexpr std::string_view input_prefix = "example_inputs[";
constexpr size_t max_family_search = 256;  // The latest of each family.
constexpr size_t max_compared = 16;

std::map<std::string_view, PartPair> differing_parts(const KeyParts& before, const KeyParts& after) {
  std::map<std::string_view, PartPair> pairs;
  auto old_part = before.begin();
  auto new_part = after.begin();
  while (true) {
    // Parts from one pool are equal when they are the same object, as nearly all are.
    std::tie(old_part, new_part) = std::mismatch(old_part, before.end(), new_part, after.end());
    if (old_part == before.end() && new_part == after.end()) return pairs;
    const int order = old_part == before.end()  ? 1
                      : new_part == after.end() ? -1
                                                : (*old_part)->name.compare((*new_part)->name);
    const KeyPart* first = order <= 0 ? (old_part++)->get() : nullptr;
    const KeyPart* second = order >= 0 ? (new_part++)->get() : nullptr;
    if (order != 0 || first->hash != second->hash) pairs[(first ? first : second)->name] = {first, second};
  }
}

Change::Sort sort_of_part(std::string_view name) {
  using enum Change::Sort;
  if (name == "gm") return graph;
  if (name.starts_with(input_prefix)) return input;
  if (name == "system_info[hash]" || name.starts_with("inputs_to_check") ||
      name.starts_with("fx_kwargs[static_input") || name.starts_with("fx_kwargs[user_visible") ||
      name.starts_with("fx_kwargs[boxed_forward"))
    return derived;
  if (name.starts_with("system_info") || name.starts_with("env[")) return system;
  return name.starts_with("inductor_config[") || name.starts_with("fx_kwargs[") ? option : setting;
}

// Of long texts, the first line or stretch in which they differ.
void narrow_to_difference(std::string& before, std::string& after) {
  constexpr size_t room = 200;
  const size_t same = std::ranges::mismatch(before, after).in1 - before.begin();
  const size_t line = same == 0 ? 0 : before.rfind('\n', same - 1) + 1;
  const size_t start = same - line > room ? same - 20 : line;
  for (std::string* text : {&before, &after}) {
    const std::string_view rest = std::string_view(*text).substr(start);
    *text = (start > line ? "…" : "") + shorten(printable_line(trim(rest.substr(0, rest.find('\n')))), 2 * room);
  }
}

Change plain_change(std::string_view name, const PartPair& parts) {
  const auto text = [&](const KeyPart* part) {
    if (!part) return std::string("(absent)");
    // A graph's class and arguments say nothing of what it does.
    const std::string_view body = name == "gm" ? text_after(part->text, "):\n") : "";
    return body.empty() ? part->text : std::string(body);
  };
  Change change{sort_of_part(name), std::string(name), text(parts.first), text(parts.second), std::string(name)};
  narrow_to_difference(change.before, change.after);
  if (name.starts_with("env[")) change.subject = text_between(name, "[", "]");
  if (change.before == hidden_secret && change.after == hidden_secret) change.after = "another secret";
  if (change.before == change.after && parts.first && parts.second) {
    change.before += fmt::format(" (hash {:.8})", parts.first->hash);
    change.after += fmt::format(" (hash {:.8})", parts.second->hash);
  }
  if (change.sort == Change::Sort::option) {
    change.aspect = text_between(name, "[", "]");
    change.subject = "the option " + change.aspect;
  }
  constexpr auto subjects = std::to_array<std::pair<std::string_view, std::string_view>>({
      {"gm", "the graph"},
      {"config_hash", "the hash of the model's and the engine's settings"},
      {"code_hash", "the hash of the model's source files and their paths"},
      {"compiler_hash", "the hash of PyTorch, Triton and the GPU"},
      {"system_info[device]", "the device"},
      {"system_info[version]", "the version of Triton or CUDA"},
      {"cpp_runtime_thread_count", "the number of threads"},
      {"cuda_matmul_settings", "the precision of matrix products"},
      {"deterministic_algorithms_settings", "the use of deterministic algorithms"},
      {"fx_kwargs[is_inference]", "whether it needs no gradients"},
  });
  for (const auto& [part, subject] : subjects) {
    if (name == part) change.subject = subject;
  }
  return change;
}

// In the order of the graph's arguments, without the sizes that a dynamic shape puts among them.
std::vector<const KeyPart*> tensor_inputs(const KeyParts& parts) {
  std::map<int, const KeyPart*> inputs;
  const auto first =
      std::ranges::lower_bound(parts, input_prefix, {}, [](const auto& part) { return std::string_view(part->name); });
  for (const auto& part : std::span(first, parts.end())) {
    if (!part->name.starts_with(input_prefix)) break;
    if (part->text.starts_with("TensorMetadata("))
      inputs[parse_number<int>(text_between(part->name, "[", "]")).value_or(0)] = part.get();
  }
  return {std::from_range, inputs | std::views::values};
}

// Of the fields that differ, the one that explains the others.
Change tensor_change(std::string_view name, const KeyPart& before, const KeyPart& after) {
  Change change = plain_change(name, {&before, &after});
  const std::string input = fmt::format("input {}", text_between(name, "[", "]"));
  change.subject = input;
  Values old_fields = tensor_fields(before.text);
  Values new_fields = tensor_fields(after.text);
  Strings fields{"device", "dtype", "shape", "stride", "requires_grad"};
  fields.append_range(new_fields | std::views::keys);
  const auto field = std::ranges::find_if(fields, [&](const std::string& f) { return old_fields[f] != new_fields[f]; });
  if (field == fields.end()) return change;

  const auto shown = [&](const std::string& value) {
    if (*field == "device" && value.contains('\'')) {
      const std::string_view index = text_between(value, "index=", ")");
      return fmt::format("{}{}{}", text_between(value, "'", "'"), index.empty() ? "" : ":", index);
    }
    return *field == "shape" ? std::string(text_between(value, "(", "])")) + "]" : value;
  };
  return {Change::Sort::input,       fmt::format("{}.{}", name, *field),         shown(old_fields[*field]),
          shown(new_fields[*field]), fmt::format("the {} of {}", *field, input), *field};
}

// Equal for inputs that changed for the same reason, such as a sequence length that several have.
std::string likeness(const Change& change) {
  const auto before = bracketed_items(change.before);
  const auto after = bracketed_items(change.after);
  if (change.aspect != "shape" || before.size() != after.size()) return change.aspect + change.before + change.after;
  std::set<std::string> steps;
  for (const auto [from, to] : std::views::zip(before, after)) {
    if (from != to) steps.insert(fmt::format("{}>{}", from, to));
  }
  return join(Strings(std::from_range, steps), " ");
}

std::vector<Change> input_changes(const KeyedGraph& before, const KeyedGraph& after,
                                  const std::map<std::string_view, PartPair>& differing) {
  const auto old_inputs = tensor_inputs(before.parts);
  const auto new_inputs = tensor_inputs(after.parts);
  std::vector<Change> changes;
  if (old_inputs.size() != new_inputs.size()) return changes;
  std::map<std::string, size_t> seen;
  for (const auto [old_input, new_input] : std::views::zip(old_inputs, new_inputs)) {
    const std::string& name = differing.contains(new_input->name) ? new_input->name : old_input->name;
    if (old_input->hash == new_input->hash || !differing.contains(name)) continue;
    Change change = tensor_change(name, *old_input, *new_input);
    if (const auto [first, is_new] = seen.try_emplace(likeness(change), changes.size()); is_new)
      changes.push_back(std::move(change));
    else
      ++changes[first->second].alike;
  }
  return changes;
}

std::array<std::string, 2> families_of(const KeyedGraph& graph) {
  const KeyPart* operations = find_part(graph.parts, "gm");
  return {operations ? operations->hash : "", graph.function};
}

}  // namespace

std::vector<Change> compare_keys(const KeyedGraph& before, const KeyedGraph& after) {
  const auto differing = differing_parts(before.parts, after.parts);
  if (differing.empty()) return {};
  if (const auto version = differing.find("torch_version"); version != differing.end()) {
    const auto text = [](const KeyedGraph& graph, const KeyPart* part) {
      return std::string(trim(fmt::format("{} (build {:.8})", graph.pytorch_version, part ? part->hash : "unknown")));
    };
    return {{Change::Sort::version, "torch_version", text(before, version->second.first),
             text(after, version->second.second), "PyTorch"}};
  }

  std::vector<Change> changes = input_changes(before, after, differing);
  const bool inputs_are_explained = !changes.empty() || differing.contains("gm");
  for (const auto& [name, parts] : differing) {
    if (name.starts_with(input_prefix) && inputs_are_explained) continue;
    Change change = plain_change(name, parts);
    const bool is_copy =
        name.starts_with("fx_kwargs[") && (differing.contains("inductor_config[" + change.aspect + "]") ||
                                           differing.contains("inductor_config[triton." + change.aspect + "]"));
    const bool is_side_effect =
        differing.contains("inductor_config[cpp_wrapper]") &&
        is_one_of(change.aspect, {"triton.autotune_at_compile_time", "triton.store_cubin", "triton.autotune_cublasLt"});
    if (is_copy || is_side_effect) change.sort = Change::Sort::derived;
    changes.push_back(std::move(change));
  }
  // With other inputs altogether it is another graph, whatever else changed.
  const bool is_other_graph = tensor_inputs(before.parts).size() != tensor_inputs(after.parts).size();
  std::ranges::stable_sort(changes, {}, [&](const Change& change) {
    const bool sets_others = is_one_of(change.aspect, {"max_autotune", "cpp_wrapper", "freezing"});
    return std::tuple(is_other_graph && change.sort == Change::Sort::graph ? Change::Sort::setting : change.sort,
                      !sets_others, change.name.starts_with("fx_kwargs"));
  });
  if (!changes.empty() && changes.front().sort != Change::Sort::derived) {
    std::erase_if(changes, [](const Change& change) {
      return change.sort == Change::Sort::derived && change.name != "system_info[hash]";
    });
  }
  return changes;
}

KeyedGraph keyed_graph(const Snapshot& cache, const Entry& graph, KeyPartPool& pool) {
  KeyedGraph keyed{.key = graph.key,
                   .function = graph.function || graph.kind == Kind::serving ? graph.name : "",
                   .entry = &graph,
                   .made = Moment::max()};
  for (const File& file : graph.files) {
    keyed.made = std::min(keyed.made, file.status.modified);
    if (!keyed.parts.empty()) continue;
    if (graph.kind == Kind::serving) {
      if (file.name() == serving_factors_file)
        keyed.parts = cache.root.read(file.path).and_then(read_serving_factors).value_or(KeyParts());
    } else if (const auto pickle = cache.read_graph(file)) {
      keyed.parts = pool.read(pickle->key_lines());
      keyed.pytorch_version = pickle->pytorch_version();
    }
  }
  return keyed;
}

std::vector<KeyedGraph> keyed_graphs(const Snapshot& cache, KeyPartPool& pool, const Monitor& monitor,
                                     const std::function<bool(const Entry&)>& is_wanted) {
  std::vector<KeyedGraph> graphs;
  for (const Entry& entry : cache.entries) {
    const bool has_key = (entry.kind == Kind::graph && entry.is_read) || entry.kind == Kind::serving;
    if (has_key && (!is_wanted || is_wanted(entry))) graphs.push_back({.entry = &entry});
  }
  parallel_for(graphs.size(), cache.root.reader_threads(), monitor,
               [&](size_t i) { graphs[i] = keyed_graph(cache, *graphs[i].entry, pool); });
  monitor.throw_if_stopped();
  std::erase_if(graphs, [](const KeyedGraph& graph) { return graph.parts.empty(); });
  std::ranges::stable_sort(graphs, {}, &KeyedGraph::made);
  return graphs;
}

void Neighbours::add(const KeyedGraph& graph) {
  for (const std::string& family : families_of(graph)) {
    if (!family.empty()) families_[family].push_back(&graph);
  }
}

Neighbour Neighbours::nearest(const KeyedGraph& graph) const {
  Neighbour best;
  std::pair<size_t, size_t> least{SIZE_MAX, SIZE_MAX};
  std::vector<std::pair<size_t, const KeyedGraph*>> candidates;
  for (const std::string& name : families_of(graph)) {
    const auto family = families_.find(name);
    if (family == families_.end()) continue;
    for (const KeyedGraph* other : family->second | std::views::reverse | std::views::take(max_family_search)) {
      const bool is_namesake =
          other->definition_line > 0 && graph.definition_line > 0 && other->definition_line != graph.definition_line;
      if (name == graph.function && is_namesake) continue;
      if (const size_t count = differing_parts(other->parts, graph.parts).size(); count > 0)
        candidates.emplace_back(count, other);
    }
  }

  // Telling root causes from the rest is dear, so it is done only for those that differ in the fewest parts.
  std::ranges::stable_sort(candidates, {}, [](const auto& candidate) { return candidate.first; });
  for (const auto& [part_count, other] : candidates | std::views::take(max_compared)) {
    std::vector<Change> changes = compare_keys(*other, graph);
    if (changes.empty()) continue;
    // Another PyTorch hides every other change, but is the farthest of all.
    const std::pair distance(changes.front().sort == Change::Sort::version ? 1000 : changes.size(), part_count);
    if (distance >= least) continue;
    least = distance;
    best = {other, std::move(changes)};
  }
  return best;
}

}  // namespace kcache
