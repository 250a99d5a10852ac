#include "diagnose/frame_history.hpp"

#include <algorithm>

namespace kcache {
namespace {

bool is_zero_or_one(std::string_view size) { return size == "0" || size == "1"; }

bool is_parameter(std::string_view source) { return source.contains("._parameters["); }

std::string size_of_input(const TracedCompile& compile, const FailedGuard& guard) {
  const auto input = std::ranges::find(compile.inputs, guard.source, &TracedInput::source);
  const auto dimension = static_cast<size_t>(guard.dimension);
  if (input == compile.inputs.end() || dimension >= input->sizes.size() || input->sizes[dimension] < 0) return "";
  return std::to_string(input->sizes[dimension]);
}

// A guard on a dynamic size does not say what the size was, but the compile's inputs do.
FailedGuard with_actual_size(FailedGuard guard, const TracedCompile& compile) {
  using enum FailedGuard::Sort;
  const bool is_on_size = guard.sort == size || guard.sort == size_range || guard.sort == small_size;
  if (!is_on_size) return guard;
  if (guard.after.empty()) guard.after = size_of_input(compile, guard);
  if ((is_zero_or_one(guard.before) || is_zero_or_one(guard.after)) && !is_parameter(guard.source))
    guard.sort = small_size;
  return guard;
}

bool can_become_dynamic(const FailedGuard& guard) {
  using enum FailedGuard::Sort;
  return guard.sort == size || guard.sort == integer || guard.sort == floating;
}

}  // namespace

std::vector<InputDimension> changed_dimensions(const TracedCompile& earlier, const TracedCompile& later) {
  std::unordered_map<std::string_view, const TracedInput*> old_inputs;
  for (const TracedInput& input : earlier.inputs) old_inputs[input.source] = &input;
  std::vector<InputDimension> dimensions;
  for (const TracedInput& input : later.inputs) {
    const TracedInput* old_input = std::exchange(old_inputs[input.source], nullptr);  // A restart lists it again.
    if (!old_input || old_input->sizes.size() != input.sizes.size() || input.source.ends_with("._base")) continue;
    for (size_t i = 0; i < input.sizes.size(); ++i) {
      if (input.sizes[i] != old_input->sizes[i]) dimensions.push_back({input.source, static_cast<int>(i)});
    }
  }
  return dimensions;
}

const SurveyedCompile* FrameHistory::owner_of_guard(const FailedGuard& guard) const {
  const auto found = by_id_.find(guard.compile_id);
  return found == by_id_.end() ? latest_ : found->second;
}

FrameHistory::Doubt FrameHistory::doubt_of(const FailedGuard& guard, const SurveyedCompile& compile) const {
  const SurveyedCompile* owner = owner_of_guard(guard);
  const GuardDump& names = compile.traced.names;
  if (owner && !compile.traced.failure) {
    const GuardDump& old_names = owner->traced.names;
    if (old_names.class_name != names.class_name || old_names.wrapped_function != names.wrapped_function) {
      // A subclass may inherit its `forward`, but `self` is guarded only where it is used.
      const bool both_are_known = old_names.class_name.empty() == names.class_name.empty();
      if (both_are_known) return Doubt::other_class;
    }
  }
  if (guard.sort == FailedGuard::Sort::global_state) return Doubt::other_state;
  if (guard.sort == FailedGuard::Sort::small_size && is_zero_or_one(guard.after)) return Doubt::none;
  if (!can_become_dynamic(guard))
    return met_.contains({guard.compile_id, guard.text}) ? Doubt::already_met : Doubt::slight;
  return dynamic_.contains({guard.source, guard.dimension}) ? Doubt::already_dynamic : Doubt::none;
}

void FrameHistory::add(SurveyedCompile& compile) {
  std::optional<Doubt> least;
  for (const std::string& reason : compile.traced.failed_guards) {
    FailedGuard guard = with_actual_size(FailedGuard::parse(reason), compile.traced);
    const Doubt doubt = doubt_of(guard, compile);
    if (least && doubt >= *least) continue;
    least = doubt;
    compile.guard = std::move(guard);
    if (doubt == Doubt::none) break;
  }
  if (least) compile.earlier = owner_of_guard(compile.guard);
  compile.is_of_other_class = least == Doubt::other_class;

  if (can_become_dynamic(compile.guard)) {
    dynamic_.insert({compile.guard.source, compile.guard.dimension});
    if (compile.earlier) dynamic_.insert_range(changed_dimensions(compile.earlier->traced, compile.traced));
  }
  met_.emplace(compile.guard.compile_id, compile.guard.text);
  by_id_[compile.traced.id] = &compile;
  latest_ = &compile;
}

}  // namespace kcache
