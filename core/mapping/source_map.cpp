#include "mapping/source_map.hpp"

#include <algorithm>
#include <mutex>

#include "formats/triton_build.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

// The same kernel in further graphs rarely adds a line, and a common one is in thousands.
constexpr size_t max_graphs_per_entry = 64;

void add(Provenance& total, const Provenance& more) {
  if (total.frames.empty()) total.frames = more.frames;
  merge_lines(total.lines, more.lines);
}

Provenance of_kernel(const MappedKernel& kernel) {
  return {kernel.stacks.empty() ? Stack() : kernel.stacks.front(), kernel.lines};
}

Provenance of_wrapper(const WrapperMap& map, std::optional<int> line) {
  if (!line) return {map.first_stack(), map.all_lines()};
  Provenance result{map.stack_at(*line)};
  if (const MappedKernel* kernel = map.kernel_at(*line))
    result.lines = kernel->lines;
  else if (!result.frames.empty())
    result.lines = {{result.frames.front()}};
  return result;
}

// A hand-written Triton kernel is the user's code itself.
Provenance of_own_kernel(const Snapshot& cache, const Entry& build) {
  const File* ir = build.function && build.used_by.empty() ? build.source_file() : nullptr;
  auto frame = ir ? triton_source_location(cache.text_of(*ir)) : std::nullopt;
  if (!frame) return {};
  frame->function = build.name;
  return {{*frame}, {{*frame}}};
}

Provenance collect(const Snapshot& cache, const Entry& entry, std::optional<int> line) {
  Provenance total;
  if (entry.kind == Kind::autograd) {
    for (const Entry* graph : cache.used(entry, Kind::graph)) add(total, collect(cache, *graph, {}));
  } else if (entry.kind == Kind::graph) {
    if (cache.used(entry, Kind::wrapper).empty()) total = of_wrapper(WrapperMap(cache, entry), line);
    for (const Entry* wrapper : cache.used(entry, Kind::wrapper))
      add(total, of_wrapper(WrapperMap(cache, *wrapper, &entry), line));
  } else if (entry.kind == Kind::wrapper) {
    for (const Entry* graph : cache.users(entry, Kind::graph) | std::views::take(max_graphs_per_entry)) {
      add(total, of_wrapper(WrapperMap(cache, entry, graph), line));
    }
  } else if (entry.kind == Kind::triton_build) {
    total = of_own_kernel(cache, entry);
    for (const Entry* kernel : cache.users(entry, Kind::triton)) add(total, collect(cache, *kernel, {}));
  } else {
    for (const Entry* wrapper : cache.users(entry, Kind::wrapper) | std::views::take(max_graphs_per_entry)) {
      const WrapperMap map = map_wrapper(cache, *wrapper);
      for (const MappedKernel& kernel : map.kernels()) {
        if (std::ranges::contains(kernel.entries, cache.index_of(entry))) add(total, of_kernel(kernel));
      }
    }
  }
  return total;
}

std::string why_unknown(const Snapshot& cache, const Entry& entry, std::optional<int> line) {
  if (entry.kind == Kind::triton_build && !cache.users(entry, Kind::triton).empty()) {
    return why_unknown(cache, *cache.users(entry, Kind::triton).front(), {});
  }
  if (entry.kind == Kind::aoti) return "An ahead-of-time build keeps no line of the model.";
  if (!has_model_lines(entry.kind) || entry.kind == Kind::triton_build)
    return "No single line of a model makes this entry.";
  if (entry.state == State::broken) return "The entry is damaged, so its lines cannot be read.";
  if (!cache.users(entry, Kind::autotune).empty())
    return "This is a candidate that autotuning timed; only the winner, a separate kernel, has model lines.";
  if (is_kernel(entry.kind) && entry.used_by.empty()) return "No wrapper in this cache launches this kernel.";
  if (!entry.function) {
    return "Model lines are stored with a graph, and none was saved for this code: its compile failed, it bypassed the "
           "graph cache, or that cache was off (TORCHINDUCTOR_FX_GRAPH_CACHE=1 turns it on).";
  }
  return line && entry.kind == Kind::wrapper ? fmt::format("Line {} is outside the kernels and their launches.", *line)
                                             : "PyTorch recorded no stack for this code.";
}

void add_once(std::vector<EntryIndex>& entries, EntryIndex index) {
  if (entries.empty() || entries.back() != index) entries.push_back(index);
}

}  // namespace

WrapperMap map_wrapper(const Snapshot& cache, const Entry& wrapper) {
  const auto graphs = cache.users(wrapper, Kind::graph);
  const auto sound = std::ranges::min_element(graphs, {}, &Entry::state);
  return {cache, wrapper, sound == graphs.end() ? nullptr : *sound};
}

Provenance where(const Snapshot& cache, const Entry& entry, std::optional<int> line) {
  Provenance result = collect(cache, entry, line);
  if (result.frames.empty() && !result.lines.empty()) result.frames = {result.lines.back().frame};
  if (result.frames.empty()) result.why_unknown = why_unknown(cache, entry, line);
  return result;
}

ModelIndex::ModelIndex(const Snapshot& cache, const Monitor& monitor) {
  std::mutex mutex;
  parallel_for(cache.entries.size(), cache.root.reader_threads(), monitor, [&](size_t index) {
    const Entry& entry = cache.entries[index];
    if (entry.kind == Kind::triton_build) {
      for (const FusedLine& line : of_own_kernel(cache, entry).lines) {
        const std::scoped_lock lock(mutex);
        line_of(line.frame).entries.push_back(cache.index_of(entry));
      }
    }
    if (entry.kind != Kind::graph || !entry.is_read) return;
    if (cache.used(entry, Kind::wrapper).empty()) {
      const WrapperMap map(cache, entry);
      const std::scoped_lock lock(mutex);
      add(cache, entry, entry, map);
    }
    for (const Entry* wrapper : cache.used(entry, Kind::wrapper)) {
      const WrapperMap map(cache, *wrapper, &entry);
      const std::scoped_lock lock(mutex);
      add(cache, entry, *wrapper, map);
    }
  });
  monitor.throw_if_stopped();

  for (auto& [file, lines] : files_) {
    for (auto& [number, line] : lines) {
      for (std::vector<EntryIndex>* list : {&line.entries, &line.callees}) put_in_order(*list);
      std::erase_if(line.callees, [&](EntryIndex callee) { return std::ranges::binary_search(line.entries, callee); });
    }
  }
}

ModelIndex::Line& ModelIndex::line_of(const Frame& frame) {
  return files_[frame.file].try_emplace(frame.line, frame).first->second;
}

void ModelIndex::add(const Snapshot& cache, const Entry& graph, const Entry& wrapper, const WrapperMap& map) {
  for (const FusedLine& fused : map.all_lines()) {
    std::vector<EntryIndex>& entries = line_of(fused.frame).entries;
    entries.append_range(std::array{cache.index_of(graph), cache.index_of(wrapper)});
    entries.append_range(graph.used_by);
  }
  for (const MappedCall& call : map.calls()) {
    if (call.is_library_kernel()) continue;
    for (const FusedLine& fused : call.lines) line_of(fused.frame).fallbacks.insert(call.name);
  }
  for (const MappedKernel& kernel : map.kernels()) {
    for (const EntryIndex index : kernel.entries) {
      for (const FusedLine& fused : kernel.lines) {
        std::vector<EntryIndex>& entries = line_of(fused.frame).entries;
        entries.push_back(index);
        for (const Entry* build : cache.used(cache[index], Kind::triton_build))
          entries.push_back(cache.index_of(*build));
      }
      for (const Frame& frame : kernel.stacks | std::views::join) {
        if (owner_of(frame.file) != Owner::pytorch) add_once(line_of(frame).callees, index);
      }
    }
  }
}

std::vector<const ModelIndex::Line*> ModelIndex::lines_at(const Place& place) const {
  const std::string tail = fs::path(place.name).lexically_normal();
  std::vector<const Line*> found;
  for (const auto& [file, lines] : files_) {
    if (file != tail && !file.ends_with(tail.starts_with('/') ? tail : "/" + tail)) continue;
    for (const auto& [number, line] : lines) {
      if (place.line.value_or(number) == number) found.push_back(&line);
    }
  }
  return found;
}

LineStatus check_line(const SourceFiles& sources, const Frame& frame) {
  const auto source = sources.find(frame.file);
  if (!source) return {};
  const auto is_there = [&](int line) {
    return line >= 1 && std::cmp_less_equal(line, source->lines.size()) &&
           (frame.code.empty() || trim(source->lines[static_cast<size_t>(line - 1)]) == frame.code);
  };
  if (is_there(frame.line)) return {LineStatus::Match::same, frame.line};

  LineStatus status{LineStatus::Match::changed};
  for (int line = 1; !frame.code.empty() && std::cmp_less_equal(line, source->lines.size()); ++line) {
    const auto distance = [&](int other) { return std::abs(int64_t{other} - frame.line); };
    if (is_there(line) && (!status.line_now || distance(line) < distance(*status.line_now))) status.line_now = line;
  }
  return status;
}

bool is_folded(const Stack& stack, size_t index) {
  const auto is_pytorch = [](const Frame& frame) { return owner_of(frame.file) == Owner::pytorch; };
  if (owner_of(stack[index].file) == Owner::user) return false;
  const auto innermost = std::ranges::find_if_not(stack, is_pytorch);
  const Frame* kept = innermost == stack.end() ? stack.data() : &*innermost;
  return &stack[index] != kept && &stack[index] != compiled_frame(stack);
}

}  // namespace kcache
