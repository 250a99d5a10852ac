#include "formats/post_grad.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

namespace kcache {
namespace {

std::vector<std::string_view> identifiers(std::string_view text) {
  std::vector<std::string_view> words;
  while (!text.empty()) {
    const std::string_view word = leading_identifier(text);
    if (!word.empty()) words.push_back(word);
    text.remove_prefix(std::max<size_t>(word.size(), 1));
  }
  return words;
}

// These compute nothing, so they neither belong to a kernel nor end one. `getitem` has no name of this form.
bool is_view(std::string_view operation) {
  return is_one_of(operation, {"", "view", "reshape", "_unsafe_view", "permute", "expand", "squeeze", "unsqueeze",
                               "split", "slice", "select", "alias"});
}

bool is_library_call(std::string_view operation) {
  return is_one_of(operation, {"mm", "bmm", "addmm", "baddbmm"}) || operation.contains("convolution") ||
         operation.contains("attention") || operation.contains("linear");
}

// buf1 = torch.ops.aten.cumsum.default(buf0, 0)
std::set<std::string> called_operations(std::string_view wrapper) {
  static const RE2 call(R"(\n +(?:\w+ = )?(?:torch\.ops\.\w+|extern_kernels|aten)\.(\w+?)_?[.(])", RE2::Latin1);
  std::set<std::string> operations;
  absl::string_view rest(wrapper);
  for (std::string name; RE2::FindAndConsume(&rest, call, &name);) operations.insert(name);
  return operations;
}

}  // namespace

std::optional<Frame> parse_file_comment(std::string_view line) {
  const std::string_view comment = text_after(line, "# File: ");
  const std::string_view head = comment.substr(0, comment.find(", code: "));
  const size_t in = head.rfind(" in ");
  const size_t colon = head.rfind(':', in);
  if (in == std::string_view::npos || colon == std::string_view::npos) return std::nullopt;
  return parse_number<int>(head.substr(colon + 1, in - colon - 1)).transform([&](int number) {
    return Frame{std::string(head.substr(0, colon)), number, std::string(head.substr(in + 4)),
                 std::string(trim(text_after(comment, ", code: ")))};
  });
}

PostGradGraph::PostGradGraph(std::string_view text, std::string_view wrapper) {
  constexpr std::string_view file_comment = "# File: ";
  std::unordered_map<std::string_view, size_t> known_comments;
  std::optional<size_t> current;
  for (const std::string_view raw : split_lines(text)) {
    const std::string_view line = trim(raw);
    if (line.starts_with(file_comment)) {
      if (const auto known = known_comments.find(line); known != known_comments.end()) {
        current = known->second;
      } else if (auto frame = parse_file_comment(line)) {
        current = known_comments[line] = lines_.size();
        lines_.push_back(*std::move(frame));
      }
    } else if (line.starts_with("# No stacktrace") || line.starts_with("def ")) {
      current.reset();
    } else if (!line.starts_with('#') && line.contains(" = ")) {
      add_node(line, current);
    }
  }
  const std::set<std::string> called = called_operations(wrapper);
  for (Node& node : nodes_) {
    const std::string name = node.operation.substr(0, node.operation.find_last_not_of('_') + 1);
    node.is_called = !is_view(name) && called.contains(name);
  }
}

std::vector<std::string_view> sizes_in_graph(std::string_view text, std::string_view name) {
  const std::string_view type = text_after(text, " " + std::string(name) + ": \"");
  std::vector<std::string_view> sizes;
  for (const std::string_view size : split(text_between(type, "[", "]"), ',')) sizes.push_back(trim(size));
  return sizes;
}

std::vector<PostGradGraph::Lookup> PostGradGraph::lookups() const {
  std::vector<Lookup> found;
  for (const Node& node : nodes_) {
    const bool takes_indices = is_one_of(node.operation, {"embedding", "gather", "take"}) ||
                               node.operation.starts_with("index") || node.operation.starts_with("scatter");
    if (takes_indices && node.line) found.push_back({lines_[*node.line], node.first_argument});
  }
  return found;
}

void PostGradGraph::add_node(std::string_view statement, std::optional<size_t> line) {
  std::string_view call = text_after(statement, " = ");
  call = call.substr(0, call.find(';'));
  const auto path = split(call.substr(0, call.find('(')), '.');  // torch.ops.aten.sin.default
  const size_t index = nodes_.size();
  nodes_.push_back({.operation = std::string(path.size() > 3 ? path[3] : ""),
                    .first_argument = std::string(leading_identifier(text_after(call, "("))),
                    .line = line});
  for (const std::string_view word : identifiers(call.contains('(') ? text_after(call, "(") : call)) {
    if (const auto input = by_name_.find(std::string(word)); input != by_name_.end()) {
      nodes_[index].neighbours.push_back(input->second);
      nodes_[input->second].neighbours.push_back(index);
    }
  }
  by_name_.try_emplace(std::string(leading_identifier(statement)), index);
}

std::vector<Frame> PostGradGraph::lines_of(std::span<const std::string> node_names, Calls calls) const {
  std::vector<Frame> frames;
  for (const std::string& name : node_names) {
    const auto node = by_name_.find(name);
    if (node == by_name_.end() || (calls == Calls::left_out && nodes_[node->second].is_called)) continue;
    if (const auto line = nodes_[node->second].line) frames.push_back(lines_[*line]);
  }
  return frames;
}

std::vector<Frame> PostGradGraph::lines_of_operation(std::string_view operation) const {
  std::vector<Frame> frames;
  for (const Node& node : nodes_) {
    if (node.operation == operation) frames.push_back(node.line ? lines_[*node.line] : Frame());
  }
  return frames;
}

bool PostGradGraph::is_only_calls(const Frame& line) const {
  bool has_call = false;
  for (const Node& node : nodes_) {
    if (!node.line || is_view(node.operation) || !lines_[*node.line].same_place(line)) continue;
    if (!node.is_called) return false;
    has_call = true;
  }
  return has_call;
}

bool PostGradGraph::is_only_fallbacks(const Frame& line) const {
  const auto is_library_call_of_line = [&](const Node& node) {
    return node.line && lines_[*node.line].same_place(line) && is_library_call(node.operation);
  };
  return is_only_calls(line) && std::ranges::none_of(nodes_, is_library_call_of_line);
}

std::vector<Frame> PostGradGraph::guess_lines(std::string_view kernel_name, const Frame& anchor) const {
  const std::string padded = std::string(kernel_name) + "_";
  const auto is_named = [&](std::string_view word) {
    return word.size() > 2 && padded.contains("_" + std::string(word) + "_");
  };

  // The name has operations as the model spells them, and the graph as they were decomposed: either may match.
  std::vector<bool> line_fits(lines_.size(), true);
  for (const Node& node : nodes_) {
    if (node.line && !node.is_called && !is_view(node.operation) && !is_named(node.operation))
      line_fits[*node.line] = false;
  }
  for (size_t line = 0; line < lines_.size(); ++line) {
    if (lines_[line].same_place(anchor) || std::ranges::any_of(identifiers(lines_[line].code), is_named))
      line_fits[line] = true;
  }

  std::vector<size_t> waiting;
  const bool is_call = is_only_calls(anchor);
  for (size_t i = 0; i < nodes_.size(); ++i) {
    const Node& node = nodes_[i];
    if (!node.line || !lines_[*node.line].same_place(anchor)) continue;
    if (!is_call) waiting.push_back(i);
    if (!is_call || !node.is_called) continue;
    for (const size_t neighbour : node.neighbours) {
      if (neighbour < i) waiting.push_back(neighbour);
    }
  }
  std::vector<bool> seen(nodes_.size());
  std::set<size_t> found;
  while (!waiting.empty()) {
    const size_t index = waiting.back();
    waiting.pop_back();
    const Node& node = nodes_[index];
    if (seen[index] || node.is_called || is_library_call(node.operation)) continue;
    seen[index] = true;
    if (node.line && !is_view(node.operation)) {
      if (!line_fits[*node.line]) continue;
      found.insert(*node.line);
    }
    waiting.append_range(node.neighbours);
  }
  std::vector<Frame> frames;
  frames.reserve(found.size());
  for (const size_t line : found) frames.push_back(lines_[line]);
  return frames;
}

}  // namespace kcache
