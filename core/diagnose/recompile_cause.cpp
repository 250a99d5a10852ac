#include "diagnose/recompile_cause.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "diagnose/frame_history.hpp"

namespace kcache {
namespace {

using GuardSort = FailedGuard::Sort;

bool is_of_own_module(const SurveyedCompile& compile) {
  const std::string_view local = text_between(compile.guard.source, "L['", "']");
  const auto& positions = compile.traced.names.local_positions;
  const auto position = positions.find(local);
  const bool is_first_of_forward = position != positions.end() && position->second == 0 &&
                                   compile.traced.function().function == "forward" && compile.name.contains('.');
  return local == "self" || local == "fn" || is_first_of_forward;
}

// Whether another module's `forward` calls the compiled one, as it does a layer that is compiled by itself.
bool is_part_of_model(const TracedCompile& compile) {
  return std::ranges::contains(compile.stack | std::views::drop(1), "forward", &Frame::function);
}

bool parameters_differ(const SurveyedCompile& compile) {
  const auto is_parameter = [](const InputDimension& changed) { return changed.source.contains("._parameters["); };
  return compile.earlier &&
         std::ranges::any_of(changed_dimensions(compile.earlier->traced, compile.traced), is_parameter);
}

// A recording knows the objects' addresses, of which a new one may get that of one that is gone. A trace knows none.
// So the attribute is also judged by its name, and by who calls the module.
bool attribute_tells_instances_apart(const SurveyedCompile& compile) {
  static const RE2 index(R"((?i)(?:[._](?:idx|index|id|i|depth|level)|layer_?(?:n|no|num|number)?)$)");
  static const RE2 counter(R"((?i)(?:step|iter|count|call|epoch|pos|offset|seen|len|temp|time)\w*$)");
  const std::optional<int64_t> instance = compile.traced.instance;
  if (instance && compile.earlier && compile.earlier->traced.instance != instance) return true;
  const std::string& source = compile.guard.source;
  if (RE2::PartialMatch(source, counter)) return false;
  return RE2::PartialMatch(source, index) || (!instance && is_part_of_model(compile.traced));
}

// As in `cache.layers[self.layer_idx]`, whose guard names the item and not the index.
bool picks_item_by_own_index(const SurveyedCompile& compile) {
  static const RE2 item(R"(\[\d+\])");
  static const RE2 index(R"(self\.\w*(?:idx|index|_id)\b|layer_idx)");
  const auto reads_index = [](const Frame& frame) { return RE2::PartialMatch(frame.code, index); };
  const FailedGuard& guard = compile.guard;
  const bool is_on_list = RE2::PartialMatch(guard.source, item) || guard.sort == GuardSort::length;
  const std::optional<int64_t> instance = compile.traced.instance;
  if (instance && compile.earlier && compile.earlier->traced.instance == instance) return false;
  return is_on_list && is_part_of_model(compile.traced) && std::ranges::any_of(guard.stack, reads_index);
}

std::optional<RecompileCause> as_other_instance(const SurveyedCompile& compile) {
  const auto instance = [](std::string_view form) { return RecompileCause{"instance-changed", form, false, false}; };
  const FailedGuard& guard = compile.guard;
  if (compile.is_of_other_class) return instance("classes");
  if (guard.sort == GuardSort::global_state || guard.sort == GuardSort::training) return std::nullopt;
  if (parameters_differ(compile)) return instance("widths");
  if (picks_item_by_own_index(compile)) return instance("item");
  if (!is_of_own_module(compile) || guard.source.contains("param_groups")) return std::nullopt;
  switch (guard.sort) {
    case GuardSort::size:
    case GuardSort::rank:
      return guard.source.contains("._parameters[") ? std::optional(instance("widths")) : std::nullopt;
    case GuardSort::integer:
    case GuardSort::floating:
    case GuardSort::constant:
      return attribute_tells_instances_apart(compile) ? std::optional(instance("")) : std::nullopt;
    case GuardSort::identity:
    case GuardSort::type: {
      const bool is_module = !guard.source.contains('.') || guard.source.contains("._modules[");
      return is_module || is_part_of_model(compile.traced) ? std::optional(instance("")) : std::nullopt;
    }
    default: return std::nullopt;
  }
}

bool is_in_generation(const TracedCompile& compile) {
  return std::ranges::contains(compile.stack, "generate", &Frame::function);
}

bool grows_with_each_token(const SurveyedCompile& compile) {
  static const RE2 cache(R"(past_key_value|(?:key|value|kv|k|v)_cache)");
  const FailedGuard& guard = compile.guard;
  const std::optional<int> before = parse_number<int>(guard.before);
  const bool grew_by_one = before && parse_number<int>(guard.after) == *before + 1;
  return grew_by_one && (RE2::PartialMatch(guard.source, cache) || is_in_generation(compile.traced));
}

// The first step after the prompt has other arguments, one token, and a cache that is no longer empty.
bool is_first_decoding_step(const SurveyedCompile& compile) {
  const FailedGuard& guard = compile.guard;
  const bool is_plain_change = guard.sort == GuardSort::size || guard.sort == GuardSort::dtype;
  return is_in_generation(compile.traced) && compile.traced.id.ends_with("/1") && !is_plain_change;
}

RecompileCause cause_of_size(const SurveyedCompile& compile) {
  if (specialisation_of(compile)) return {"size-specialised"};
  if (grows_with_each_token(compile)) return {"shape-changed", "growing", false, false};
  if (compile.setting("automatic_dynamic_shapes") == "false" && !compile.guard.before.empty())
    return {"shape-changed", "static", false, false};
  const FailedGuard& guard = compile.guard;
  if (guard.sort == GuardSort::small_size)
    return {"size-zero-or-one", guard.before.empty() ? "dynamic" : "", false, false};
  return {"shape-changed", "", false, false};
}

RecompileCause cause_of_state(const FailedGuard& guard) {
  const bool is_evaluation = guard.sort == GuardSort::training || guard.source.contains("grad_mode");
  if (is_evaluation) return {"global-state-changed", "evaluation", true, false};
  return {"global-state-changed"};
}

RecompileCause cause_by_sort(const SurveyedCompile& compile) {
  const FailedGuard& guard = compile.guard;
  switch (guard.sort) {
    case GuardSort::size:
    case GuardSort::small_size: return cause_of_size(compile);
    case GuardSort::size_range: return {"size-out-of-range"};
    case GuardSort::equal_sizes: return {"size-out-of-range", "equal"};
    case GuardSort::rank: return {"rank-changed"};
    case GuardSort::stride: return {"layout-changed"};
    case GuardSort::dtype: return {"dtype-changed"};
    case GuardSort::device: return {"device-changed"};
    case GuardSort::requires_grad: return {"requires-grad-changed"};
    case GuardSort::aliasing: return {"input-changed", "aliasing"};
    case GuardSort::integer:
    case GuardSort::integer_range: return {"integer-changed"};
    case GuardSort::floating: return {"float-changed", guard.source.ends_with("['lr']") ? "learning-rate" : ""};
    case GuardSort::constant: return {"guard-failed", "constant"};
    case GuardSort::type: return {"input-changed", guard.source.starts_with("L['self'].") ? "attribute" : "type"};
    case GuardSort::length: return {"length-changed", guard.source == "L['kwargs']" ? "keywords" : ""};
    case GuardSort::keys: return {"length-changed", "keys"};
    case GuardSort::identity: return {"object-changed"};
    case GuardSort::training:
    case GuardSort::global_state: return cause_of_state(guard);
    case GuardSort::backend: return {"option-changed", "backend"};
    case GuardSort::other: break;
  }
  return {"guard-failed"};
}

}  // namespace

const Specialisation* specialisation_of(const SurveyedCompile& compile) {
  const FailedGuard& guard = compile.guard;
  const bool is_size = guard.sort == GuardSort::size;
  const std::string source = is_size ? fmt::format("{}.size()[{}]", guard.source, guard.dimension) : guard.source;
  for (const Specialisation& specialisation : compile.traced.specialisations) {
    if (std::ranges::contains(specialisation.sources, source)) return &specialisation;
  }
  return nullptr;
}

RecompileCause cause_of_recompile(const SurveyedCompile& compile) {
  if (const auto instance = as_other_instance(compile)) return *instance;
  const RecompileCause cause = cause_by_sort(compile);
  if (!cause.is_expected && cause.form != "growing" && is_first_decoding_step(compile))
    return {"input-changed", "decoding", true, false};
  return cause;
}

}  // namespace kcache
