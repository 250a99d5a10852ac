#include "mapping/linked_text.hpp"

#include "formats/post_grad.hpp"
#include "mapping/source_map.hpp"

namespace kcache {
namespace {

std::vector<Frame> frames_in(std::span<const FusedLine> lines) {
  return {std::from_range, lines | std::views::transform(&FusedLine::frame)};
}

std::vector<FusedLine> as_fused(std::span<const Frame> frames) {
  std::vector<FusedLine> lines;
  for (const Frame& frame : frames) merge_lines(lines, std::array{FusedLine{frame}});
  return lines;
}

}  // namespace

std::vector<Frame> LinkedText::origins_of(int line) const {
  const auto holds_it = [&](const Part& part) { return part.first_line <= line && line <= part.last_line; };
  const auto part = std::ranges::find_if(parts, holds_it);
  return part == parts.end() ? std::vector<Frame>() : part->origins;
}

std::vector<int> LinkedText::lines_from(std::span<const Frame> origins) const {
  const auto is_wanted = [&](const Frame& frame) {
    return std::ranges::any_of(origins, [&](const Frame& origin) { return origin.same_place(frame); });
  };
  std::vector<int> lines;
  for (const Part& part : parts) {
    if (std::ranges::any_of(part.origins, is_wanted))
      lines.append_range(std::views::iota(part.first_line, std::max(part.first_line, part.last_line + 1)));
  }
  std::ranges::sort(lines);
  return lines;
}

LinkedText link_graph(std::string name, std::string text) {
  LinkedText graph{std::move(name), std::move(text)};
  bool is_in_part = false;
  int number = 0;
  for (const std::string_view raw : split_lines(graph.text)) {
    const std::string_view line = trim(raw);
    ++number;
    const std::optional<Frame> origin = line.starts_with("# File: ") ? parse_file_comment(line) : std::nullopt;
    if (origin) graph.parts.push_back({number, number, {*origin}});
    is_in_part = origin || (is_in_part && !line.empty() && !line.starts_with("return "));
    if (is_in_part) graph.parts.back().last_line = number;
  }
  return graph;
}

LinkedCode link_code(const Snapshot& cache, const Entry* wrapper, LinkedText code, std::string_view post_grad_graph) {
  std::optional<WrapperMap> map = wrapper ? std::optional(map_wrapper(cache, *wrapper)) : std::nullopt;
  if (map && map->code().empty()) map.reset();
  if (map) code.text = map->code();

  const WrapperOutline outline = outline_wrapper(code.text, read_wrapper(code.text).value_or(Wrapper()));
  const PostGradGraph post_grad(post_grad_graph, code.text);

  std::vector<CodeStep> steps;
  for (const auto [index, place] : std::views::enumerate(outline.kernels)) {
    CodeStep& step = steps.emplace_back(CodeStep::Sort::kernel, place.name, place.launches.size());
    if (map) {
      const MappedKernel& mapped = map->kernels().at(index);
      step.lines = mapped.lines;
      if (!mapped.entries.empty()) step.entry = &cache[mapped.entries.front()];
    }
    if (step.lines.empty()) step.lines = as_fused(post_grad.lines_of(place.nodes, PostGradGraph::Calls::left_out));
    for (const int launch : place.launches) code.parts.push_back({launch, launch, frames_in(step.lines)});
    code.parts.push_back({place.first_line, place.last_line, frames_in(step.lines)});
  }

  std::map<std::string, CodeStep> by_operator;
  const auto stored_stack = [&](int line) { return map ? map->stack_at(line) : Stack(); };
  for (const MappedCall& call : map_calls(outline.calls, post_grad, stored_stack)) {
    const CodeStep::Sort sort = call.is_library_kernel() ? CodeStep::Sort::library_call : CodeStep::Sort::fallback;
    CodeStep& step = by_operator.try_emplace(call.name, sort, call.name).first->second;
    ++step.calls;
    merge_lines(step.lines, call.lines);
    code.parts.push_back({call.line, call.line, frames_in(call.lines)});
  }
  steps.append_range(by_operator | std::views::values);
  return {std::move(code), std::move(steps)};
}

}  // namespace kcache
