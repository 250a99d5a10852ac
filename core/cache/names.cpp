#include "cache/names.hpp"

#include <algorithm>
#include <map>

#include "formats/python_text.hpp"

namespace kcache {
namespace {

bool is_backward(const Draft& draft) { return draft.phase == "backward"; }

// The input that most likely is the batch: an incoming gradient, or the first of the highest rank that is no weight.
std::string telling_input(const Draft& wrapper, std::span<const int64_t> weights) {
  const auto best = std::ranges::max_element(wrapper.inputs, {}, [&](const WrapperInput& input) {
    const bool is_weight = input.position && std::ranges::binary_search(weights, *input.position);
    return std::tuple(input.is_gradient && input.rank > 0, !is_weight, input.rank);
  });
  return best == wrapper.inputs.end() ? "" : best->text;
}

class Namer {
 public:
  Namer(Drafts& drafts, const SourceFiles& sources) : drafts_(drafts), sources_(sources) {}

  std::vector<ModelFunction> run() {
    for_each(Kind::wrapper, &Namer::name_wrapper_by_kernels);
    for_each(Kind::graph, &Namer::name_graph);
    for_each(Kind::autograd, &Namer::name_autograd_record);
    for (const Kind kind : {Kind::wrapper, Kind::triton}) for_each(kind, &Namer::pass_function_down);
    for_each(Kind::triton_build, &Namer::describe_build);
    return std::move(functions_);
  }

 private:
  void for_each(Kind kind, void (Namer::*name)(Draft&)) {
    for (Draft& draft : drafts_) {
      if (draft.entry.kind == kind) (this->*name)(draft);
    }
  }

  uint32_t function_at(const Frame& origin) {
    const auto [place, is_new_place] = by_place_.try_emplace({origin.file, origin.function, origin.line});
    if (!is_new_place) return place->second;

    const std::string function(parse_function_name(origin.function).function);
    const auto source = sources_.find(origin.file);
    const std::string owner = source ? enclosing_class(source->text, origin.line, function) : "";
    std::string label = fmt::format("{}: {}{}{}", file_name(origin.file), owner, owner.empty() ? "" : ".", function);
    const auto [named, is_new] = by_label_.try_emplace({origin.file, label}, functions_.size());
    if (is_new) functions_.push_back({origin.file, function, std::move(label)});
    return place->second = named->second;
  }

  // For a wrapper that no graph accounts for: all of PyTorch 2.1's, and those of bypassed or failed graphs.
  void name_wrapper_by_kernels(Draft& wrapper) {
    if (wrapper.entry.state == State::broken) return;
    std::string name =
        wrapper.kernels.empty() ? "graph of library calls" : "graph with " + wrapper.kernels.front().name;
    if (wrapper.kernels.size() > 1) name += fmt::format(" and {} more", wrapper.kernels.size() - 1);
    wrapper.entry.name = graph_name(name, 0, is_backward(wrapper));
    wrapper.entry.variant = telling_input(wrapper, {});
  }

  void name_graph(Draft& graph) {
    Entry& entry = graph.entry;
    std::vector<Draft*> wrappers;
    for (const EntryIndex used : entry.uses) {
      if (drafts_[used].entry.kind == Kind::wrapper) wrappers.push_back(&drafts_[used]);
    }
    if (!wrappers.empty()) {
      Draft& wrapper = *wrappers.front();
      wrapper.entry.variant = telling_input(wrapper, graph.weight_inputs);
      if (graph.phase.empty()) graph.phase = wrapper.phase;
      entry.name = wrapper.entry.name;
      entry.variant = std::string(trim(wrapper.entry.variant + " " + entry.variant));
    }
    if (!graph.inputs.empty())
      entry.variant = std::string(trim(telling_input(graph, graph.weight_inputs) + " " + entry.variant));
    if (!graph.origin) return;

    entry.function = function_at(*graph.origin);
    const int resumed_after = parse_function_name(graph.origin->function).resumed_after_line;
    entry.name = graph_name(functions_[*entry.function].label, resumed_after, is_backward(graph));
    for (Draft* wrapper : wrappers) {
      if (wrapper->entry.function) continue;
      wrapper->entry.function = entry.function;
      wrapper->entry.name = entry.name;
    }
  }

  void name_autograd_record(Draft& record) {
    const auto forward =
        std::ranges::min_element(record.entry.uses, {}, [&](EntryIndex used) { return is_backward(drafts_[used]); });
    if (forward == record.entry.uses.end()) return;
    const Entry& graph = drafts_[*forward].entry;
    record.entry.name = graph.name;
    record.entry.variant = graph.variant;
    record.entry.function = graph.function;
  }

  void pass_function_down(Draft& user) {
    for (const EntryIndex index : user.entry.uses) {
      Entry& used = drafts_[index].entry;
      if (!used.function && used.kind != Kind::header) used.function = user.entry.function;
    }
  }

  void describe_build(Draft& build) {
    if (build.origin) build.entry.function = function_at(*build.origin);  // A hand-written kernel.
    for (const EntryIndex user : build.entry.used_by) {
      if (drafts_[user].entry.kind == Kind::triton) build.entry.variant = drafts_[user].entry.variant;
    }
  }

  Drafts& drafts_;
  const SourceFiles& sources_;
  std::vector<ModelFunction> functions_;
  std::map<std::tuple<std::string, std::string, int>, uint32_t> by_place_;
  std::map<std::pair<std::string, std::string>, uint32_t> by_label_;
};

}  // namespace

std::vector<ModelFunction> name_entries(Drafts& drafts, const SourceFiles& sources) {
  return Namer(drafts, sources).run();
}

}  // namespace kcache
