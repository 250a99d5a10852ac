#include "formats/dynamo_graph.hpp"

#include <algorithm>
#include <functional>
#include <ranges>
#include <unordered_map>

#include "sys/text.hpp"

namespace kcache {
namespace {

struct TracedLine {
  std::string_view comment;
  size_t operations = 0;
  std::map<std::string_view, size_t> nodes;  // How many have each name, but for its number.
};

Frame frame_of_comment(std::string_view comment) {
  const std::string_view head = comment.substr(0, comment.find(", code: "));
  const std::string_view place = head.substr(0, head.rfind(" in "));
  const size_t colon = place.rfind(':');
  return {std::string(place.substr(0, colon)), parse_number<int>(place.substr(colon + 1)).value_or(0),
          std::string(text_after(head.substr(place.size()), " in ")), std::string(text_after(comment, ", code: "))};
}

// "mul" of "mul_12".
std::string_view without_number(std::string_view node) {
  const size_t last = node.find_last_not_of("0123456789");
  return last != std::string_view::npos && node[last] == '_' ? node.substr(0, last) : node;
}

// Not "l_x_ = L_x_", which only renames an input.
bool is_operation(std::string_view statement) {
  const std::string_view value = text_after(statement, "= ");
  return !statement.starts_with('#') && leading_identifier(value) != value;
}

bool works_in_place(std::string_view statement) {
  const std::string_view expression = statement.substr(0, statement.find(';'));
  const std::initializer_list<std::string_view> signs{
      "_(", "] = ", " += ", " -= ", " *= ", " /= ", "out = ", "inplace = True", "torch.ops."};
  return std::ranges::any_of(signs, [&](std::string_view sign) { return expression.contains(sign); });
}

DynamoGraph::Repetition largest_repetition(std::span<const TracedLine> lines) {
  std::map<size_t, DynamoGraph::Repetition> by_times;
  for (const TracedLine& line : lines) {
    // `a * b * c` makes two nodes of one name each time, so the rarest name counts.
    const size_t times = std::ranges::min(line.nodes | std::views::values);
    if (times < 2) continue;
    DynamoGraph::Repetition& repetition = by_times[times];
    repetition.times = times;
    repetition.operations += line.operations;
    Frame frame = frame_of_comment(line.comment);
    const bool is_first = repetition.line.file.empty();
    if (is_first || owner_of(frame.file) < owner_of(repetition.line.file)) repetition.line = std::move(frame);
  }
  if (by_times.empty()) return {};
  return std::ranges::max(by_times | std::views::values, {}, &DynamoGraph::Repetition::operations);
}

// With the comment that names its line. That is empty in some releases for a model that is made of torch.nn alone.
void for_each_operation(std::string_view graph,
                        const std::function<void(std::string_view statement, std::string_view comment)>& take) {
  std::string_view comment;
  for (const std::string_view indented : split_lines(graph)) {
    const std::string_view statement = trim(indented);
    if (statement.starts_with("# File: "))
      comment = text_after(statement, ": ");
    else if (statement.starts_with("def ") || statement.starts_with("return "))
      comment = {};
    else if (is_operation(statement))
      take(statement, comment);
  }
}

}  // namespace

DynamoGraph DynamoGraph::read(std::string_view text) {
  DynamoGraph graph;
  std::vector<TracedLine> lines;
  std::unordered_map<std::string_view, size_t> positions;
  for_each_operation(text, [&](std::string_view statement, std::string_view comment) {
    ++graph.operations;
    graph.changes_tensors = graph.changes_tensors || works_in_place(statement);
    if (comment.empty()) return;
    const auto [position, is_new] = positions.try_emplace(comment, lines.size());
    if (is_new) lines.push_back({comment});
    TracedLine& line = lines[position->second];
    ++line.operations;
    ++line.nodes[without_number(leading_identifier(statement))];
  });
  graph.repetition = largest_repetition(lines);
  return graph;
}

std::vector<TracedOperation> traced_operations(std::string_view graph) {
  std::vector<TracedOperation> operations;
  for_each_operation(graph, [&](std::string_view statement, std::string_view comment) {
    const Frame line = frame_of_comment(comment);
    if (!line.file.empty()) operations.push_back({line, std::string(statement.substr(0, statement.find(";  ")))});
  });
  return operations;
}

}  // namespace kcache
