#include "mapping/wrapper_map.hpp"

#include <algorithm>

#include "formats/kernel_source.hpp"
#include "formats/key.hpp"

namespace kcache {
namespace {

// A graph's directory can hold several pickles, under different guards and with different wrappers.
std::optional<GraphFile> graph_file_for(const Snapshot& cache, const Entry* graph, const Entry& wrapper) {
  if (!graph) return std::nullopt;
  for (const File& file : graph->files) {
    auto candidate = cache.read_graph(file);
    if (candidate && candidate->wrapper_key() == wrapper.key) return *std::move(candidate);
  }
  return std::nullopt;
}

std::vector<EntryIndex> entries_of(const Snapshot& cache, const Entry& wrapper, const KernelDefinition& kernel) {
  const std::string key = kernel.is_triton ? code_hash(trim(kernel.source)) : "";
  std::vector<EntryIndex> entries;
  for (const EntryIndex index : wrapper.uses) {
    const Entry& entry = cache[index];
    if (is_kernel(entry.kind) && (entry.name == kernel.name || entry.key == key)) entries.push_back(index);
  }
  if (!entries.empty() || kernel.is_triton) return entries;

  // Another wrapper has the same text under another name.
  for (const EntryIndex index : wrapper.uses) {
    const File* source = is_native(cache[index].kind) ? cache[index].source_file() : nullptr;
    if (source && kernel_body_digest(cache.text_of(*source)) == kernel_body_digest(kernel.source))
      entries.push_back(index);
  }
  return entries;
}

void add_frames(std::vector<FusedLine>& lines, std::span<const Frame> frames, bool is_guess) {
  std::vector<FusedLine> more;
  for (const Frame& frame : frames) more.push_back({frame, is_guess});
  merge_lines(lines, more);
}

void add_innermost(std::vector<FusedLine>& lines, const Stack& stack) { merge_lines(lines, innermost_line(stack)); }

// PyTorch files a kernel under the fallback or library call that takes its result, though that runs after it. A kernel
// with no other line only copies the call's input, and stays there.
void drop_calls(MappedKernel& kernel, const PostGradGraph& graph) {
  const auto is_call = [&](const FusedLine& line) { return graph.is_only_calls(line.frame); };
  if (std::ranges::all_of(kernel.lines, is_call)) return;
  std::erase_if(kernel.lines, is_call);

  // A stack that ends in a fallback moves to the kernel's last line, and keeps its callers where that line is in the
  // same function. One that ends in a library call stays as PyTorch stored it.
  const auto is_fallback = [&](const Frame& frame) { return graph.is_only_fallbacks(frame); };
  const Frame& last = kernel.lines.back().frame;
  for (Stack& stack : kernel.stacks) {
    const auto call = std::ranges::find_if(stack, is_fallback);
    if (call == stack.end()) continue;
    const auto in_function = [&](const Frame& frame) {
      return frame.file == last.file && frame.function == last.function;
    };
    const auto own = std::find_if(call, stack.end(), in_function);
    stack.erase(stack.begin(), own == stack.end() ? own : std::next(own));
    stack.insert(stack.begin(), last);
  }
}

}  // namespace

std::vector<FusedLine> innermost_line(const Stack& stack) {
  if (stack.empty()) return {};
  const auto frame = std::ranges::find_if(stack, [](const Frame& f) { return owner_of(f.file) != Owner::pytorch; });
  return {{frame == stack.end() ? stack.front() : *frame}};
}

void merge_lines(std::vector<FusedLine>& lines, std::span<const FusedLine> more) {
  const auto place = [](const FusedLine& line) { return std::tie(line.frame.file, line.frame.line); };
  for (const FusedLine& line : more) {
    if (is_guest_file(line.frame.file)) continue;
    const auto at = std::ranges::lower_bound(lines, place(line), {}, place);
    if (at != lines.end() && at->frame.same_place(line.frame))
      at->is_guess &= line.is_guess;
    else
      lines.insert(at, line);
  }
}

std::vector<MappedCall> map_calls(std::span<const OperatorCall> calls, const PostGradGraph& graph,
                                  const std::function<Stack(int line)>& stack_at) {
  std::map<std::string_view, std::vector<size_t>> positions;
  for (const auto [position, call] : std::views::enumerate(calls)) positions[call.name].push_back(position);

  std::vector<MappedCall> mapped(calls.size());
  for (const auto& [name, own] : positions) {
    const std::vector<Frame> nodes = graph.lines_of_operation(text_after(name, "::"));
    for (const auto [ordinal, position] : std::views::enumerate(own)) {
      MappedCall& call = mapped[position] = {calls[position], innermost_line(stack_at(calls[position].line))};
      const auto is_stored_line = [&](const Frame& node) { return node.same_place(call.lines.front().frame); };
      if (nodes.empty() || (!call.lines.empty() && std::ranges::any_of(nodes, is_stored_line))) continue;
      // The stored line has no such operation. The code mostly keeps the graph's order.
      call.lines.clear();
      if (nodes.size() == own.size() && !nodes[ordinal].file.empty()) call.lines = {{nodes[ordinal], true}};
    }
  }
  return mapped;
}

WrapperMap::WrapperMap(const Snapshot& cache, const Entry& wrapper, const Entry* graph) {
  if (const File* module = wrapper.source_file()) code_ = cache.text_of(*module);
  join(cache, &wrapper, graph_file_for(cache, graph, wrapper));
}

WrapperMap::WrapperMap(const Snapshot& cache, const Entry& graph) {
  auto graph_file = cache.read_graph(graph.files.front());
  if (!graph_file) return;
  code_ = graph_file->wrapper_source();
  join(cache, nullptr, *std::move(graph_file));
}

void WrapperMap::join(const Snapshot& cache, const Entry* wrapper, const std::optional<GraphFile>& graph_file) {
  const Wrapper content = read_wrapper(code_).value_or(Wrapper());
  WrapperOutline outline = outline_wrapper(code_, content);
  last_call_line_ = outline.last_call_line;

  const PostGradGraph post_grad(graph_file ? graph_file->post_grad_graph() : "", code_);
  auto provenance = graph_file ? graph_file->kernel_stacks() : std::map<std::string, std::vector<Stack>>();
  if (graph_file) linemap_ = graph_file->linemap();
  calls_ = map_calls(outline.calls, post_grad, [this](int line) { return linemap_stack(line); });
  for (const LineStart& start : linemap_) add_innermost(all_lines_, start.stack);
  add_frames(all_lines_, post_grad.lines(), false);

  for (size_t i = 0; i < content.kernels.size(); ++i) {
    MappedKernel& kernel =
        kernels_.emplace_back(std::move(outline.kernels[i]),
                              wrapper ? entries_of(cache, *wrapper, content.kernels[i]) : std::vector<EntryIndex>());
    const bool is_template = kernel.place.name.contains("_tem_");
    const auto calls = is_template ? PostGradGraph::Calls::included : PostGradGraph::Calls::left_out;
    add_frames(kernel.lines, post_grad.lines_of(kernel.place.nodes, calls), false);

    if (content.launches_from_cpp) {  // Its linemap counts the lines of a buffer that is not the file.
      if (!content.kernels[i].is_triton) kernel.lines = all_lines_;
      for (const LineStart& start : linemap_) {
        const auto is_innermost = [&](const FusedLine& line) { return line.frame.same_place(start.stack.front()); };
        if (!start.stack.empty() && std::ranges::any_of(kernel.lines, is_innermost))
          kernel.stacks.push_back(start.stack);
      }
      continue;
    }

    for (const int launch : kernel.place.launches) {
      if (Stack stack = linemap_stack(launch); !stack.empty()) kernel.stacks.push_back(std::move(stack));
    }
    const std::vector<Stack>& recorded = provenance[kernel.place.name];
    for (const Stack& stack : kernel.stacks) add_innermost(kernel.lines, stack);
    for (const Stack& stack : recorded) add_innermost(kernel.lines, stack);
    if (kernel.place.nodes.empty() && recorded.empty() && !kernel.stacks.empty()) {
      add_frames(kernel.lines, post_grad.guess_lines(kernel.place.name, kernel.stacks.front().front()), true);
    }
    if (!is_template) drop_calls(kernel, post_grad);
  }
}

const MappedKernel* WrapperMap::kernel_at(int line) const {
  const auto found = std::ranges::find_if(kernels_, [&](const MappedKernel& kernel) {
    return (line >= kernel.place.first_line && line <= kernel.place.last_line) ||
           std::ranges::contains(kernel.place.launches, line);
  });
  return found == kernels_.end() ? nullptr : &*found;
}

Stack WrapperMap::linemap_stack(int line) const {
  const auto after = std::ranges::upper_bound(linemap_, line, {}, &LineStart::line);
  return after == linemap_.begin() || line > last_call_line_ ? Stack() : std::prev(after)->stack;
}

Stack WrapperMap::stack_at(int line) const {
  const MappedKernel* kernel = kernel_at(line);
  if (!kernel || std::ranges::contains(kernel->place.launches, line)) return linemap_stack(line);
  return kernel->stacks.empty() ? Stack() : kernel->stacks.front();
}

Stack WrapperMap::first_stack() const {
  const auto found = std::ranges::find_if(linemap_, [](const LineStart& start) { return !start.stack.empty(); });
  return found == linemap_.end() ? Stack() : found->stack;
}

std::vector<WrapperMap::Stretch> WrapperMap::stretches() const {
  std::vector<Stretch> stretches;
  for (size_t i = 0; i < linemap_.size(); ++i) {
    const int last = i + 1 < linemap_.size() ? linemap_[i + 1].line - 1 : last_call_line_;
    stretches.push_back({linemap_[i].line, last, &linemap_[i].stack});
  }
  return stretches;
}

}  // namespace kcache
