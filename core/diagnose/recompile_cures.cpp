// A cure that could make the job fail, or change what it computes, is either advice in words or one for a trial.
#include <algorithm>
#include <ranges>

#include "diagnose/frame_history.hpp"
#include "diagnose/recompile_cause.hpp"
#include "diagnose/settings.hpp"

namespace kcache {
namespace {

using Proposals = std::vector<Proposal>;

constexpr size_t max_marks = 8;

std::vector<InputDimension> all_changed_dimensions(Recompiles recompiles) {
  std::vector<InputDimension> all;
  const auto add = [&](const InputDimension& changed) {
    if (all.size() < max_marks && !std::ranges::contains(all, changed)) all.push_back(changed);
  };
  for (const SurveyedCompile* compile : recompiles) {
    add({compile->guard.source, compile->guard.dimension});
    if (compile->earlier) std::ranges::for_each(changed_dimensions(compile->earlier->traced, compile->traced), add);
  }
  return all;
}

// To mark None would raise, so an input must have been a tensor in each compile.
bool is_always_tensor(const std::string& source, const SurveyedCompile& compile) {
  const Frame site = place_of_call(compile.traced);
  return std::ranges::all_of(compile.trace.compiles, [&](const TracedCompile& other) {
    const bool is_same_call = other.frame_id() == compile.traced.frame_id() && place_of_call(other).same_place(site);
    if (!is_same_call || other.inputs.empty()) return true;
    return std::ranges::contains(other.inputs, source, &TracedInput::source);
  });
}

Proposal all_dynamic() { return for_trial({{.id = "all-dynamic"}, PlainEdit{"make_dynamic"}}); }

// Unlike mark_dynamic, these raise nothing where the code turns out to fix the size.
Proposals cures_for_sizes(Recompiles recompiles) {
  // It is the compile before them that has to be told.
  const SurveyedCompile& first = recompiles.front()->earlier ? *recompiles.front()->earlier : *recompiles.front();
  MarkArguments edit{"torch._dynamo.maybe_mark_dynamic"};
  Strings sources;
  bool marks_all = true;
  for (const auto& [source, dimension] : all_changed_dimensions(recompiles)) {
    sources.push_back(source);
    const std::optional<ArgumentPath> argument = argument_path(first.traced, source);
    if (argument && is_always_tensor(source, first))
      edit.marks.push_back({*argument, dimension});
    else if (argument || source == recompiles.front()->guard.source)
      marks_all = false;  // What is left would still make it compile again.
  }
  Proposals proposals;
  if (marks_all && !edit.marks.empty()) proposals.push_back({{.id = "mark-dynamic"}, std::move(edit), &first});
  if (const std::string code = dynamic_from_start(first, sources); !code.empty())
    proposals.push_back(setting("dynamic-inputs", code));
  proposals.push_back(all_dynamic());
  return proposals;
}

Proposals cures_for_small_size(Recompiles recompiles) {
  const SurveyedCompile& first = recompiles.front()->earlier ? *recompiles.front()->earlier : *recompiles.front();
  const FailedGuard& guard = recompiles.front()->guard;
  Proposals proposals{advice_that_changes_results("avoid-small-size")};
  MarkArguments edit{"torch._dynamo.decorators.mark_unbacked"};
  for (const auto& [source, dimension] : all_changed_dimensions(recompiles)) {
    const std::optional<ArgumentPath> argument = argument_path(first.traced, source);
    if (argument && dimension == guard.dimension) edit.marks.push_back({*argument, dimension});
  }
  if (!edit.marks.empty()) proposals.push_back(for_trial({{.id = "mark-unbacked"}, std::move(edit), &first}));
  return proposals;
}

// To convert it at one of several calls would only add another case.
std::optional<ArgumentPath> argument_of_only_call(const SurveyedCompile& compile) {
  if (!compile.earlier || !place_of_call(compile.earlier->traced).same_place(place_of_call(compile.traced)))
    return std::nullopt;
  return argument_path(compile.traced, compile.guard.source);
}

// At the call if it is an argument, and else wherever it is assigned.
Proposals number_as_tensor(const SurveyedCompile& compile) {
  const bool is_integer = compile.guard.sort != FailedGuard::Sort::floating;
  const std::optional<ArgumentPath> argument = argument_of_only_call(compile);
  Proposals proposals;
  if (argument && argument->rest.empty()) {
    PassAsTensor edit{.argument = *argument, .is_integer = is_integer};
    for (const TracedInput& input : compile.traced.inputs) {
      if (!input.sizes.empty()) edit.tensors.push_back(source_in_user_code(input.source));
    }
    // With a tensor of integers, a float gives float32 where a tensor of doubles gives float64.
    const bool is_safe = !is_integer && std::ranges::all_of(compile.traced.inputs, &TracedInput::is_floating);
    proposals.push_back({.fix = {.id = "number-as-tensor"}, .edit = std::move(edit), .needs_trial = !is_safe});
  }
  if (const std::optional<Variable> variable = variable_of(compile.guard.source))
    proposals.push_back(for_trial({{.id = "keep-in-tensor"}, KeepInTensor{*variable, is_integer}}));
  return proposals;
}

Proposals cures_for_integer(Recompiles recompiles) {
  const SurveyedCompile& first = *recompiles.front();
  const auto is_made_constant = [](const SurveyedCompile* compile) { return specialisation_of(*compile) != nullptr; };
  const bool can_be_dynamic =
      first.guard.sort != FailedGuard::Sort::integer_range && std::ranges::none_of(recompiles, is_made_constant);
  Proposals proposals;
  if (const std::string code = dynamic_from_start(first, {first.guard.source}); can_be_dynamic && !code.empty())
    proposals.push_back(setting("dynamic-number", code));
  proposals.append_range(number_as_tensor(first));
  const bool is_of_module = first.guard.source.starts_with("L['self']");
  if (can_be_dynamic && is_of_module && first.setting("allow_unspec_int_on_nn_module") == "false") {
    Proposal proposal = setting("dynamic-attributes", "torch._dynamo.config.allow_unspec_int_on_nn_module = True");
    proposal.needs_trial = first.setting("dynamic_sources").has_value();
    proposals.push_back(std::move(proposal));
  }
  return proposals;
}

Proposals cures_for_instances(const RecompileCause& cause, Recompiles recompiles) {
  const SurveyedCompile& first = *recompiles.front();
  Proposals proposals;
  if (cause.form.empty() && first.guard.sort == FailedGuard::Sort::integer) proposals = cures_for_integer(recompiles);
  if (cause.form.empty() && first.guard.sort == FailedGuard::Sort::floating) proposals = number_as_tensor(first);
  const auto outermost = std::ranges::find_last(first.traced.stack | std::views::drop(1), "forward", &Frame::function);
  if (!outermost.empty())
    proposals.push_back({{.id = "compile-whole"}, CompileWhole{owner_of(outermost.front().file) == Owner::pytorch}});
  for (Proposal& proposal : proposals) proposal.needs_trial = true;
  return proposals;
}

// A copy would not see what the function changes in place.
Proposals cures_for_layout(const SurveyedCompile& compile) {
  const std::optional<ArgumentPath> argument = argument_of_only_call(compile);
  const bool is_safe = argument && argument->rest.empty() && !compile.traced.graph.changes_tensors &&
                       is_always_tensor(compile.guard.source, compile);
  if (!is_safe) return {advice_that_changes_results("copy-contiguous")};
  return {{{.id = "contiguous"}, MakeContiguous{*argument}}};
}

}  // namespace

std::vector<Proposal> cures_for(const RecompileCause& cause, Recompiles recompiles) {
  const SurveyedCompile& first = *recompiles.front();
  if (cause.id == "shape-changed" && cause.form != "growing") return cures_for_sizes(recompiles);
  if (cause.id == "shape-changed") return {all_dynamic()};
  if (cause.id == "instance-changed") return cures_for_instances(cause, recompiles);
  if (cause.id == "integer-changed") return cures_for_integer(recompiles);
  if (cause.id == "layout-changed") return cures_for_layout(first);
  if (cause.form == "learning-rate") return {{{.id = "rate-as-tensor"}, PlainEdit{"make_learning_rate_tensor"}}};
  if (cause.id == "float-changed") return number_as_tensor(first);
  if (cause.form == "equal") {
    const std::string module = "torch.fx.experimental._config";
    return {setting("no-duck-sizes", module + ".use_duck_shape = False", {module})};
  }
  if (cause.id == "size-zero-or-one") return cures_for_small_size(recompiles);
  if (cause.id == "rank-changed") return {advice_that_changes_results("same-rank")};
  if (cause.id == "dtype-changed") return {advice_that_changes_results("same-dtype")};
  if (cause.id == "requires-grad-changed") return {advice_that_changes_results("same-requires-grad")};
  return {};
}

}  // namespace kcache
