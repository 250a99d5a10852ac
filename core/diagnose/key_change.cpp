#include "diagnose/key_change.hpp"

#include <re2/re2.h>

#include <ranges>

namespace kcache {
namespace {

constexpr size_t max_shown_changes = 4;

std::string cause_of_change(const Change& root) {
  switch (root.sort) {
    case Change::Sort::version: return "version-changed";
    case Change::Sort::setting: return "setting-changed";
    case Change::Sort::option: return "option-changed";
    case Change::Sort::input: return root.aspect == "shape" ? "shape-changed-inside" : "input-changed";
    case Change::Sort::graph: return "graph-changed";
    case Change::Sort::system:
    case Change::Sort::derived: break;
  }
  return "system-changed";
}

// The trace is not trusted to write Python.
Strings lines_to_restore_options(std::span<const Change> changes) {
  static const RE2 name(R"([A-Za-z_][\w.]*)");
  Strings lines;
  for (const Change& change : changes) {
    const bool is_literal = is_one_of(change.before, {"True", "False", "None"}) || parse_number<int>(change.before);
    const bool is_option = change.name.starts_with("inductor_config[") && RE2::FullMatch(change.aspect, name);
    if (is_option && is_literal && change.after != "(absent)")
      lines.push_back(fmt::format("torch._inductor.config.{} = {}", change.aspect, change.before));
  }
  return lines;
}

std::vector<Proposal> cures_for_changes(std::span<const Change> changes) {
  const Change& root = changes.front();
  if (root.name == "cpp_runtime_thread_count" && parse_number<int>(root.before))
    return {setting("earlier-value", fmt::format("torch.set_num_threads({})", root.before))};
  const Strings lines = root.sort == Change::Sort::option ? lines_to_restore_options(changes) : Strings();
  if (lines.empty()) return {};
  return {setting("earlier-value", join(lines, "\n"), {"torch._inductor.config"})};
}

}  // namespace

Lead lead_of_changes(std::span<const Change> changes, const std::string& function) {
  const Change& root = changes.front();
  Finding finding{.cause = cause_of_change(root),
                  .arguments = {{"subject", root.subject}, {"before", root.before}, {"after", root.after}},
                  .severity = Severity::warning};
  // AOTAutograd's settings are in its key as one pickle.
  if (root.name == "autograd_config") {
    finding.cause = "option-changed";
    finding.form = "autograd";
  }
  const size_t told_by_message = root.sort == Change::Sort::graph ? 0 : 1;
  for (const Change& change : changes | std::views::take(max_shown_changes) | std::views::drop(told_by_message))
    finding.evidence.push_back(fmt::format("{}: {} → {}", change.name, change.before, change.after));

  const bool is_of_process = root.is_of_process();
  return {.identity = is_of_process ? root.name + root.before + root.after : function + root.aspect,
          .finding = std::move(finding),
          .proposals = cures_for_changes(changes)};
}

}  // namespace kcache
