#include "diagnose/misses.hpp"

#include <ranges>

namespace kcache {

Finding finding_of(const Neighbour& neighbour) {
  constexpr std::array causes{"version-changed", "system-changed", "setting-changed", "option-changed",
                              "input-changed",   "graph-changed",  "system-changed"};
  const Change& root = neighbour.changes.front();
  Finding finding{
      .cause = causes.at(std::to_underlying(root.sort)),
      .arguments = {{"error", root.sort == Change::Sort::graph
                                  ? "the graph is not the one that was cached"
                                  : fmt::format("{} went from {} to {}", root.subject, root.before, root.after)}}};
  std::string fix;
  for (const Change& change :
       neighbour.changes | std::views::take(4) | std::views::drop(root.sort == Change::Sort::graph ? 0 : 1))
    finding.evidence.push_back(fmt::format("{}: {} → {}", change.name, change.before, change.after));
  if (neighbour.graph->entry && neighbour.graph->entry->kind == Kind::serving) finding.cause = "serving-factor-changed";
  if (root.aspect == "shape") {
    finding.cause = "shape-changed-inside";
    fix = "torch._dynamo.config.assume_static_by_default = False";
  }
  if (root.name == "cpp_runtime_thread_count" && parse_number<int>(root.before))
    fix = fmt::format("torch.set_num_threads({})", root.before);
  for (const Change& change :
       root.sort == Change::Sort::option ? std::span(neighbour.changes) : std::span<const Change>()) {
    const bool is_literal = is_one_of(change.before, {"True", "False", "None"}) || parse_number<double>(change.before);
    if (!change.name.starts_with("inductor_config[") || !is_literal || change.after == "(absent)") continue;

    fix += fmt::format("{}torch._inductor.config.{} = {}", fix.empty() ? "" : "\n", change.aspect, change.before);
  }
  if (!fix.empty()) finding.fixes = {{"paste", fix}};
  return finding;
}

std::string identity_of(const Change& root, const std::string& function) {
  return root.sort < Change::Sort::input ? root.name + root.before + root.after : function + root.aspect;
}

}  // namespace kcache
