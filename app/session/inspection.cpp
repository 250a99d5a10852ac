#include "session/inspection.hpp"

#include <algorithm>

#include "formats/triton_ir.hpp"
#include "report/browse_pages.hpp"

namespace kcache::app {
namespace {

const Entry* entry_with_code(const Snapshot& cache, const Entry& entry) {
  if (const auto kernels = cache.users(entry, Kind::triton); entry.kind == Kind::triton_build && !kernels.empty())
    return kernels.front();
  if (entry.kind != Kind::autograd && entry.kind != Kind::graph) return &entry;
  const auto below = cache.used(entry, entry.kind == Kind::graph ? Kind::wrapper : Kind::graph);
  if (below.empty()) return entry.kind == Kind::graph ? &entry : nullptr;
  return entry_with_code(cache, *below.front());
}

std::vector<Inspection::Stage> read_stages(const Snapshot& cache, const Entry& entry) {
  const auto builds = entry.kind == Kind::triton ? cache.used(entry, Kind::triton_build) : std::vector{&entry};
  std::vector<Inspection::Stage> stages;
  for (const std::string name : {"ttir", "ttgir", "llir", "ptx", "amdgcn"}) {
    const File* file = builds.empty() || builds.front()->kind != Kind::triton_build
                           ? nullptr
                           : builds.front()->file_ending("." + name);
    if (!file) continue;
    const std::string text = cache.text_of(*file);
    stages.push_back({name, Code(text, Code::Language::ir), triton_origin_lines(text)});
  }
  return stages;
}

std::vector<Frame> frames_of(std::span<const FusedLine> lines) {
  return lines | std::views::transform(&FusedLine::frame) | std::ranges::to<std::vector>();
}

}  // namespace

Inspection::Inspection(SnapshotPtr snapshot, const Entry& entry, CommandFinder& finder)
    : cache(std::move(snapshot)), detail(describe(*cache, entry, finder)), page(detail_page(*cache, detail)) {
  stages = read_stages(*cache, entry);
  const Entry* holder = entry_with_code(*cache, entry);
  if (holder && holder->kind == Kind::graph) {
    code_file = holder->files.front().path;
    code = Code(map.emplace(*cache, *holder).code(), Code::language_of_generated(".py"));
  } else if (const File* source = holder ? holder->source_file() : nullptr) {
    code_file = source->path;
    code = Code(cache->root.read(code_file).value_or(""), Code::language_of_generated(code_file));
    if (holder->kind == Kind::wrapper)
      map = entry.kind == Kind::graph ? WrapperMap(*cache, *holder, &entry) : map_wrapper(*cache, *holder);
  }
  first_line = std::max(1, map ? code.find_line({"def call(", "cpp_wrapper_src"})
                               : code.find_line({"@triton.jit", "extern \"C\"", "tt.func"}));
}

std::vector<Frame> Inspection::model_lines(int code_line) const {
  if (!map) return frames_of(detail.provenance.lines);
  const MappedKernel* kernel = map->kernel_at(code_line);
  return kernel ? frames_of(kernel->lines) : map->stack_at(code_line);
}

std::vector<int> Inspection::code_lines(const Frame& model_line) const {
  std::vector<int> lines;
  if (!map) return lines;  // Nothing maps one line of a kernel to one line of the model.
  const auto is_line = [&](const Frame& frame) { return frame.same_place(model_line); };
  for (const MappedKernel& kernel : map->kernels()) {
    if (std::ranges::any_of(kernel.lines, is_line, &FusedLine::frame)) lines.append_range(kernel.place.launches);
  }
  for (const auto& [first, last, stack] : map->stretches()) {
    if (std::ranges::any_of(*stack, is_line)) lines.append_range(std::views::iota(first, std::max(first, last + 1)));
  }
  std::ranges::sort(lines);
  return lines;
}

}  // namespace kcache::app
