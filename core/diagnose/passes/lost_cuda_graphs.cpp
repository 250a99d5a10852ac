// CUDA graphs that the mode asked for, and that were skipped or recorded again and again.
#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "diagnose/explain.hpp"
#include "diagnose/passes.hpp"

namespace kcache {
namespace {

constexpr size_t usual_records = 8;  // PyTorch warns beyond this many sizes.

// A warning names no compile, but its stack starts in the compiled function.
const SurveyedCompile* compile_of_skip(const Finding& skip, std::optional<int> rank, const Survey& survey) {
  const SurveyedCompile* first = nullptr;
  for (const SurveyedCompile& compile : survey.compiles) {
    if (compile.forward || !compile.traced.graph_lookup() || (rank && compile.rank != rank)) continue;
    const Frame function = compile.traced.function();
    const auto is_in_function = [&](const Frame& frame) {
      return frame.file == function.file && frame.function == function.function;
    };
    if (std::ranges::any_of(skip.stack, is_in_function)) return &compile;
    if (!first) first = &compile;
  }
  return first;
}

// "history" of `history.index_copy_(0, position, y)`, `history[i] = y` and `history += y`.
std::string changed_tensor(std::string_view code) {
  static const RE2 change(R"(([A-Za-z_][\w.]*?)(?:\[.*\])?(?:\.\w+[a-z]_\(| [-+*/]= |\[.*\] = ))");
  std::string name;
  RE2::PartialMatch(code, change, &name);
  return name;
}

void name_changed_input(Lead& lead, const SurveyedCompile& compile) {
  Finding& finding = lead.finding;
  if (finding.stack.empty()) return;
  const Frame& line = finding.stack.front();
  const std::string name = changed_tensor(line.code);
  finding.arguments["tensor"] = name;
  finding.arguments["line"] = line;
  if (name.empty()) return;
  finding.remarks.emplace_back("changed-tensor");

  const std::optional<Variable> variable = variable_of(name.contains('.') ? name : fmt::format("L['{}']", name));
  if (variable)
    lead.proposals = {
        {.fix = {.id = "static-tensor"}, .edit = MarkStatic{*variable}, .needs_trial = true, .line = line}};

  // The name is the caller's to give only if the compiled function itself has that line.
  if (finding.stack.size() > 1 && line.function != compile.traced.function().function) return;
  const std::string_view root = leading_identifier(name);
  const std::string source = fmt::format("L['{}']{}", root, name.substr(root.size()));
  const bool is_input = std::ranges::contains(compile.traced.inputs, source, &TracedInput::source);
  const std::optional<ArgumentPath> argument = is_input ? argument_path(compile.traced, source) : std::nullopt;
  if (!argument) return;
  const MarkArguments edit{"torch._dynamo.mark_static_address", {{*argument}}};
  lead.proposals.insert(lead.proposals.begin(), {{.id = "static-address"}, edit});
}

Lead lead_of_skip(Finding finding, const SurveyedCompile* compile) {
  const std::string line = finding.stack.empty() ? "" : finding.stack.front().short_place();
  Lead lead{finding.form + line, std::move(finding)};
  if (!compile) return lead;
  // The loss is in each step and not in compiling, so the compile's time only stands in for it.
  lead.shares = {{compile, Seconds(0)}};
  lead.finding.count = 0;
  lead.weight = compile->cost();
  if (owner_of(lead.finding.place.file) != Owner::user) lead.finding.place = place_of_call(compile->traced);
  lead.finding.remarks.emplace_back("of-function");
  if (lead.finding.form == "mutated-inputs") name_changed_input(lead, *compile);
  if (is_one_of(lead.finding.form, {"cpu-tensor", "incompatible-op"})) {
    const std::string module = "torch._inductor.config";
    lead.proposals = {for_trial(setting("partition-graph", module + ".graph_partition = True", {module}))};
  }
  return lead;
}

// A graph that Inductor has cut into parts is recorded once for each.
size_t parts_of(const TracedCompile& compile, const Snapshot& cache) {
  size_t parts = 0;
  for (const std::string& key : compile.wrapper_keys) {
    const Entry* wrapper = entry_with_key(cache, key);
    const File* source = wrapper ? wrapper->source_file() : nullptr;
    const std::string text = source ? cache.text_of(*source) : "";
    const auto is_part = [](std::string_view line) { return line.starts_with("def partition_"); };
    parts += std::max<size_t>(1, std::ranges::count_if(split_lines(text), is_part));
  }
  return std::max<size_t>(1, parts);
}

std::optional<Lead> lead_of_records(const SurveyedCompile& compile, const Snapshot& cache) {
  const TracedCompile& traced = compile.traced;
  if (traced.cuda_graph_records <= usual_records) return std::nullopt;
  const size_t times = traced.cuda_graph_records / parts_of(traced, cache);
  if (times <= usual_records) return std::nullopt;
  return Lead{.identity = compile.name,
              .finding = {.cause = "cudagraph-rerecorded",
                          .form = "traced",
                          .arguments = {{"times", times}},
                          .severity = Severity::warning,
                          .place = place_of_call(traced)},
              .shares = {{&compile, traced.cuda_graph_time}},
              .proposals = {for_trial({{.id = "no-cuda-graphs"}, PlainEdit{"drop_cuda_graphs"}})}};
}

}  // namespace

Leads find_lost_cuda_graphs(const Survey& survey) {
  Leads leads;
  for (const SurveyedCompile& compile : survey.compiles) {
    if (auto lead = lead_of_records(compile, survey.evidence.cache)) leads.push_back(*std::move(lead));
    if (compile.traced.cuda_graph_skip.empty()) continue;
    for (Finding& finding : find_causes(compile.traced.cuda_graph_skip))
      leads.push_back(lead_of_skip(std::move(finding), &compile));
  }

  std::set<std::pair<std::string, std::optional<int>>> seen;  // The journal and a --log have the same warnings.
  for (const Lead& lead : leads) seen.emplace(lead.identity, lead.shares.front().compile->rank);
  for (const auto& [finding, rank] : survey.logged) {
    if (finding.cause == "cudagraph-rerecorded") leads.push_back({.finding = finding, .is_only_logged = true});
    if (finding.cause != "cudagraph-skipped") continue;
    const SurveyedCompile* compile = compile_of_skip(finding, rank, survey);
    Lead lead = lead_of_skip(finding, compile);
    if (seen.emplace(lead.identity, compile ? compile->rank : rank).second) leads.push_back(std::move(lead));
  }
  return leads;
}

}  // namespace kcache
