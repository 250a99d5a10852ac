// Each line at which Dynamo ended a graph, with the cure for its sort.
#include <re2/re2.h>

#include <algorithm>
#include <list>
#include <ranges>

#include "diagnose/passes.hpp"
#include "formats/logged_stack.hpp"

namespace kcache {
namespace {

struct BreakSort {
  BreakSort(std::string_view form, std::string_view pattern) : form(form), pattern(pattern) {}

  std::string_view form;
  RE2 pattern;  // Is searched for in the reason, the explanation and the context.
};

// The first that fits counts. Each has the words of 2.7 on, and the one-line reasons before.
const std::list<BreakSort>& break_sorts() {
  static const auto sorts = [] {
    std::list<BreakSort> list;
    list.emplace_back("backend", R"(^Backend compiler (?:exception|failed))");
    list.emplace_back("branch", R"(^Data-dependent (?:branching|jump)|^Dynamic control flow|generic_jump)");
    list.emplace_back("deepcopy", R"(deepcopy)");
    list.emplace_back("guard",
                      R"(Could not (?:guard on|extract specialized integer from) data-dependent|torch\._check)");
    list.emplace_back("scalar", R"(Tensor\.(?:item|tolist)|(?i:^data dependent operator)|_local_scalar_dense)");
    list.emplace_back("dynamic-shape", R"((?i)^dynamic shape operator|^Dynamic slicing)");
    list.emplace_back("logger", R"([Ll]ogger\b.*not supported|Logger\.\w+)");
    list.emplace_back("print", R"(builtin(?: operator `|:? )print\b|_warnings\.warn`|qualname: warn,)");
    list.emplace_back("proxy", R"(to proxy|as_proxy|^call_function args:)");
    list.emplace_back("requires-grad", R"(requires_grad_)");
    list.emplace_back("backward", R"(Tensor\.backward)");
    list.emplace_back("rnn", R"(RNN, GRU,? (?:or )?LSTM)");
    list.emplace_back("asked", R"(_dynamo\.graph_break|skip function graph_break|User-inserted)");
    list.emplace_back("disabled", R"((?:compiler|_dynamo)\.disable)");
    list.emplace_back("skipped", R"(marked as skipped|skip function|in skipfiles|unsupported (?:Python )?builtin)");
    return list;
  }();
  return sorts;
}

std::string form_of_break(const GraphBreak& graph_break, const Frame& line) {
  const auto is_in_copy = [](const Frame& frame) { return frame.function == "deepcopy"; };
  if (std::ranges::any_of(graph_break.stack, is_in_copy)) return "deepcopy";
  const std::string text = fmt::format("{}\n{}\n{}", graph_break.reason, graph_break.explanation, graph_break.context);
  for (const BreakSort& sort : break_sorts()) {
    if (!RE2::PartialMatch(text, sort.pattern)) continue;
    // Tracing the number would only move the break to the branch.
    const bool is_in_condition = is_one_of(leading_identifier(line.code), {"if", "elif", "while"});
    return std::string(sort.form == "scalar" && is_in_condition ? "branch" : sort.form);
  }
  return "traced";
}

// Optimizers, DDP and FSDP end the graph on purpose, and nothing that the user writes changes it.
bool is_by_design(const GraphBreak& graph_break) {
  static const RE2 file(R"(/torch/(?:optim|nn/parallel|distributed/(?:fsdp|_composable|algorithms))/)");
  static const RE2 function(R"(torch[./](?:optim|nn[./]parallel|distributed[./](?:fsdp|_composable))\b)");
  for (const Frame& frame : graph_break.stack) {
    if (RE2::PartialMatch(frame.file, file)) return true;
    const bool is_of_python = frame.file.contains("/lib/python3") && !frame.file.contains("-packages/");
    if (!is_of_python && owner_of(frame.file) != Owner::pytorch) break;
  }
  return RE2::PartialMatch(graph_break.context, function) || RE2::PartialMatch(graph_break.reason, function);
}

std::optional<Proposal> setting_for_logger(const GraphBreak& graph_break, const Frame& line) {
  static const RE2 call(R"(\.(debug|info|warning|error|critical|exception|log|warning_once|info_once)\()");
  // The dump of the configuration leaves this setting out. The hints name it where it exists, by the name it has there.
  static const RE2 setting_name(R"(\b(ignore_logging_functions|ignore_logger_methods)\b)");
  std::string method;
  std::string name;
  if (!RE2::PartialMatch(line.code, call, &method)) return std::nullopt;
  if (!RE2::PartialMatch(join(graph_break.hints, "\n"), setting_name, &name)) return std::nullopt;
  Strings imports{"logging", "torch"};
  if (method.ends_with("_once")) {
    if (!line.file.contains("/transformers/")) return std::nullopt;
    imports.emplace_back("transformers");  // It adds these methods to every logger.
  }
  const std::string code = fmt::format("torch._dynamo.config.{}.add(logging.Logger.{})", name, method);
  return setting("drop-logging", code, std::move(imports));
}

std::optional<Proposal> setting_for_print(const GraphBreak& graph_break) {
  constexpr std::string_view functions = "torch._dynamo.config.reorderable_logging_functions";
  // Only constants and tensors can be printed late, and PyTorch says so when the setting is there already.
  if (graph_break.explanation.contains("reorder")) return std::nullopt;
  const bool is_warning = graph_break.explanation.contains("warn") || graph_break.reason.contains("warn");
  if (is_warning) return setting("print-later", fmt::format("{}.add(warnings.warn)", functions), {"warnings", "torch"});
  return setting("print-later", fmt::format("{}.add(print)", functions));
}

std::vector<Proposal> cures_for_break(std::string_view form, const GraphBreak& graph_break, const Frame& line,
                                      const SurveyedCompile& compile) {
  const auto is_off = [&](std::string_view name) { return compile.setting(name) == "false"; };
  const std::string capture_scalars = "torch._dynamo.config.capture_scalar_outputs = True";
  const std::string capture_shapes = "torch._dynamo.config.capture_dynamic_output_shape_ops = True";
  if (form == "scalar" && is_off("capture_scalar_outputs")) return {setting("capture-scalars", capture_scalars)};
  if (form == "dynamic-shape" && is_off("capture_dynamic_output_shape_ops"))
    return {advice_that_changes_results("capture-shapes"), for_trial(setting("trace-shapes", capture_shapes))};
  if (form == "branch")
    return {{.fix = {.id = "trace-branch"}, .edit = PlainEdit{"trace_branch"}, .needs_trial = true, .line = line}};

  std::optional<Proposal> proposal;
  if (form == "logger") proposal = setting_for_logger(graph_break, line);
  if (form == "print") proposal = setting_for_print(graph_break);
  return proposal ? std::vector{*proposal} : std::vector<Proposal>();
}

// The first that says more than to report it.
std::string useful_hint(const GraphBreak& graph_break) {
  static const RE2 idle("file an issue|report an issue|is fundamental|may have been caused|difficult to debug");
  const auto is_useful = [](const std::string& hint) { return !RE2::PartialMatch(hint, idle); };
  const auto hint = std::ranges::find_if(graph_break.hints, is_useful);
  return hint == graph_break.hints.end() ? "" : *hint;
}

Lead lead_of_break(const GraphBreak& graph_break, const SurveyedCompile& compile) {
  const Stack& whole_stack = graph_break.stack.empty() ? compile.traced.stack : graph_break.stack;
  Finding finding{.cause = "graph-break", .severity = Severity::warning, .place = place_in(whole_stack)};
  finding.stack = model_frames(whole_stack);
  if (is_by_design(graph_break)) {
    finding.form = "by-design";
    finding.severity = Severity::note;
    finding.arguments["function"] = "";
    return {"by design", std::move(finding)};
  }

  const Frame line = finding.stack.empty() ? compile.traced.function() : finding.stack.front();
  const bool is_in_library = !line.same_place(finding.place);
  finding.form = form_of_break(graph_break, line);
  finding.arguments = {{"function", compile.whole().name},
                       {"line", line},
                       {"caller", is_in_library ? finding.place : Frame()},
                       {"reason", graph_break.reason},
                       {"context", graph_break.context},
                       {"hint", useful_hint(graph_break)},
                       {"callee", text_between(graph_break.context, "qualname: ", ",")}};
  if (is_one_of(finding.form, {"asked", "disabled"}) && !is_in_library) finding.severity = Severity::note;
  if (graph_break.skips_function && finding.form != "backend") finding.remarks.emplace_back("function-skipped");
  for (const std::string& text : {line.code, graph_break.reason, graph_break.page}) {
    const bool is_in_message = finding.form == "traced" && text == graph_break.reason;
    if (!text.empty() && !is_in_message) finding.evidence.push_back(text);
  }

  // A break within a callee is met again in each function on the way to it, and inside what it called.
  Lead lead{fmt::format("{}:{} {}:{}", line.file, line.line, finding.place.file, finding.place.line)};
  // A back end names no line for sure, and fails again in each function that Dynamo tries instead.
  if (finding.form == "backend") lead.identity = graph_break.context;
  lead.proposals = cures_for_break(finding.form, graph_break, line, compile);
  lead.finding = std::move(finding);
  return lead;
}

}  // namespace

Leads find_graph_breaks(const Survey& survey) {
  Leads leads;
  for (const SurveyedCompile& compile : survey.compiles) {
    const TracedCompile& traced = compile.traced;
    if (traced.failure && !traced.is_skipped()) continue;
    // What was traced up to the break is thrown away.
    Seconds lost = traced.failure ? compile.cost() : traced.time_before_restart;
    std::set<std::string> seen;
    for (const GraphBreak& graph_break : traced.breaks) {
      Lead lead = lead_of_break(graph_break, compile);
      if (!seen.insert(lead.identity).second) continue;
      lead.shares = {{&compile, std::exchange(lost, Seconds(0))}};
      leads.push_back(std::move(lead));
    }
  }
  return leads;
}

}  // namespace kcache
