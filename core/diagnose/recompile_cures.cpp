// A cure comes with code only if it can neither make the job fail nor change what it computes.
#include <algorithm>
#include <ranges>

#include "diagnose/frame_history.hpp"
#include "diagnose/recompile_cause.hpp"
#include "diagnose/settings.hpp"

namespace kcache {
namespace {

using Recompiles = std::span<const SurveyedCompile* const>;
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

// Unlike mark_dynamic, these raise nothing where the code turns out to fix the size.
Proposals cures_for_sizes(Recompiles recompiles) {
  // It is the compile before them that has to be told.
  const SurveyedCompile& first = recompiles.front()->earlier ? *recompiles.front()->earlier : *recompiles.front();
  MarkArguments edit{"torch._dynamo.maybe_mark_dynamic"};
  Strings sources;
  for (const auto& [source, dimension] : all_changed_dimensions(recompiles)) {
    sources.push_back(source);
    const std::optional<ArgumentPath> argument = argument_path(first.traced, source);
    if (argument && is_always_tensor(source, first)) edit.marks.push_back({*argument, dimension});
  }
  Proposals proposals;
  if (!edit.marks.empty()) proposals.push_back({{.id = "mark-dynamic"}, std::move(edit), &first});
  if (const std::string code = dynamic_from_start(first, sources); !code.empty())
    proposals.push_back(setting("dynamic-inputs", code));
  return proposals;
}

Proposals cures_for_integer(Recompiles recompiles) {
  const SurveyedCompile& first = *recompiles.front();
  const bool cannot_be_dynamic = first.guard.sort == FailedGuard::Sort::integer_range ||
                                 std::ranges::any_of(recompiles, [](const SurveyedCompile* compile) {
                                   return specialisation_of(*compile) != nullptr;
                                 });
  if (cannot_be_dynamic) return {};
  if (const std::string code = dynamic_from_start(first, {first.guard.source}); !code.empty())
    return {setting("dynamic-number", code)};
  if (first.guard.source.starts_with("L['self']") && first.setting("allow_unspec_int_on_nn_module") == "false")
    return {setting("dynamic-number", "torch._dynamo.config.allow_unspec_int_on_nn_module = True")};
  return {};
}

// To convert it at one of several calls would only add another case.
std::optional<ArgumentPath> argument_of_only_call(const SurveyedCompile& compile) {
  if (!compile.earlier || !place_of_call(compile.earlier->traced).same_place(place_of_call(compile.traced)))
    return std::nullopt;
  return argument_path(compile.traced, compile.guard.source);
}

Proposals cures_for_float(const SurveyedCompile& compile) {
  const std::optional<ArgumentPath> argument = argument_of_only_call(compile);
  // With a tensor of integers, a float gives float32 where a tensor of doubles gives float64.
  const auto is_floating = [](const TracedInput& input) { return input.is_floating; };
  if (!argument || !argument->rest.empty() || !std::ranges::all_of(compile.traced.inputs, is_floating)) return {};
  PassAsTensor edit{*argument};
  for (const TracedInput& input : compile.traced.inputs) {
    if (!input.sizes.empty()) edit.tensors.push_back(source_in_user_code(input.source));
  }
  return {{{.id = "float-as-tensor"}, std::move(edit)}};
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
  if (cause.id == "integer-changed") return cures_for_integer(recompiles);
  if (cause.id == "layout-changed") return cures_for_layout(first);
  if (cause.form == "learning-rate") return {{{.id = "rate-as-tensor"}, MakeLearningRateTensor{}}};
  if (cause.id == "float-changed") return cures_for_float(first);
  if (cause.form == "equal") {
    const std::string module = "torch.fx.experimental._config";
    return {setting("no-duck-sizes", module + ".use_duck_shape = False", {module})};
  }
  if (cause.id == "size-zero-or-one") return {advice_that_changes_results("avoid-small-size")};
  if (cause.id == "rank-changed") return {advice_that_changes_results("same-rank")};
  if (cause.id == "dtype-changed") return {advice_that_changes_results("same-dtype")};
  if (cause.id == "requires-grad-changed") return {advice_that_changes_results("same-requires-grad")};
  return {};
}

}  // namespace kcache
