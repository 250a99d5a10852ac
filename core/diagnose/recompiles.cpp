#include "diagnose/recompiles.hpp"

#include <algorithm>
#include <ranges>

#include "runs/run.hpp"

namespace kcache {
namespace {

using GuardSort = FailedGuard::Sort;

// "from 64 to 96", "from 64 to 96, 128, 160 and 3 more"
std::string series(const Strings& values) {
  constexpr size_t shown = 4;
  if (values.size() == 1) return "from " + values.front() + " to another value";
  const auto later = std::span(values).subspan(1, std::min(shown, values.size() - 1));
  const size_t hidden = values.size() - 1 - later.size();
  return fmt::format("from {} to {}{}", values.front(), join(later, ", "),
                     hidden ? fmt::format(" and {} more", hidden) : "");
}

// From the name that ATen gives a type in a guard.
std::string torch_dtype(std::string name) {
  std::ranges::transform(name, name.begin(), [](unsigned char c) { return static_cast<char>(std::tolower(c)); });
  const Values other_names{{"float", "float32"},
                           {"double", "float64"},
                           {"half", "float16"},
                           {"long", "int64"},
                           {"int", "int32"},
                           {"short", "int16"},
                           {"char", "int8"},
                           {"byte", "uint8"},
                           {"complexfloat", "complex64"},
                           {"complexdouble", "complex128"}};
  const auto found = other_names.find(name);
  return found == other_names.end() ? name : found->second;
}

std::vector<std::pair<std::string, int>> changed_dimensions(const TracedCompile& earlier, const TracedCompile& later) {
  std::unordered_map<std::string_view, const TracedInput*> old_inputs;
  for (const TracedInput& input : earlier.inputs) old_inputs[input.source] = &input;
  std::vector<std::pair<std::string, int>> dimensions;
  for (const TracedInput& input : later.inputs) {
    const TracedInput* old_input = std::exchange(old_inputs[input.source], nullptr);  // A restart lists it again.
    if (!old_input || old_input->sizes.size() != input.sizes.size() || input.source.ends_with("._base")) continue;
    for (size_t i = 0; i < input.sizes.size(); ++i) {
      if (input.sizes[i] != old_input->sizes[i]) dimensions.emplace_back(input.source, static_cast<int>(i));
    }
  }
  return dimensions;
}

}  // namespace

FailedGuard telling_guard(const TracedCompile& compile) {
  // Global state is checked first, so it hides the real difference to every compile that was made in another state.
  FailedGuard best;
  for (const std::string& reason : compile.failed_guards) {
    FailedGuard guard = FailedGuard::parse(reason);
    if (guard.sort != GuardSort::global_state) return guard;
    if (best.text.empty()) best = std::move(guard);
  }
  return best;
}

Frame call_site(const TracedCompile& compile) {
  const auto callers = compile.stack | std::views::drop(1);
  const auto found =
      std::ranges::find_if(callers, [](const Frame& frame) { return owner_of(frame.file) == Owner::user; });
  return found == callers.end() ? Frame() : *found;
}

RecompileCause::RecompileCause(FailedGuard guard, const TracedCompile& compile, const TracedCompile* earlier)
    : guard_(std::move(guard)),
      function_(compile_name(compile)),
      definition_(compile.function()),
      call_site_(call_site(compile)) {
  identity_ = fmt::format("{} {} {} {} {}", definition_.short_place(), function_, std::to_underlying(guard_.sort),
                          guard_.source.empty() ? guard_.text : guard_.source, guard_.dimension);
  if (earlier && guard_.sort == GuardSort::size) dimensions_ = changed_dimensions(*earlier, compile);
  const std::pair own(guard_.source, guard_.dimension);
  if (!std::ranges::contains(dimensions_, own)) dimensions_.insert(dimensions_.begin(), own);
  add(guard_);
}

void RecompileCause::add(const FailedGuard& guard) {
  for (const std::string& value : {guard.before, guard.after}) {
    const std::string shown = guard.sort == GuardSort::dtype ? torch_dtype(value) : value;
    if (!value.empty() && !std::ranges::contains(values_, shown)) values_.push_back(shown);
  }
}

bool RecompileCause::brings_about(const FailedGuard& guard, const TracedCompile& compile) const {
  const bool is_same_call =
      std::ranges::any_of(compile.stack, [&](const Frame& frame) { return frame.same_place(call_site_); });
  const bool is_same_change = guard.sort == GuardSort::global_state ? guard.source == guard_.source
                              : guard.sort == GuardSort::dtype
                                  ? std::ranges::contains(values_, torch_dtype(guard.after))
                                  : std::ranges::contains(values_, guard.after);
  return is_same_call && guard.sort == guard_.sort && is_same_change;
}

std::string RecompileCause::what_changed(const std::string& name) const {
  Strings names;
  for (const auto& [source, dimension] : dimensions_) {
    if (dimension == guard_.dimension && names.size() < 3)
      names.push_back(fmt::format("`{}`", source_in_user_code(source)));
  }
  const std::string dimension = fmt::format("{} dimension {}", join(names, " and "), guard_.dimension);
  switch (guard_.sort) {
    case GuardSort::size: return fmt::format("{} went {}", dimension, series(values_));
    case GuardSort::small_size: return dimension + " became 0 or 1";
    case GuardSort::size_range: return dimension + " left the range that was compiled for";
    case GuardSort::rank: return fmt::format("the number of dimensions of `{}` went {}", name, series(values_));
    case GuardSort::stride: return fmt::format("the stride of {} went {}", dimension, series(values_));
    case GuardSort::dtype: return fmt::format("the dtype of `{}` went {}", name, series(values_));
    case GuardSort::device: return fmt::format("`{}` changed its device, or its autocast or inference mode", name);
    case GuardSort::requires_grad: return fmt::format("`{}.requires_grad` changed", name);
    case GuardSort::number: return fmt::format("`{}` went {}", name, series(values_));
    case GuardSort::length: return fmt::format("the length of `{}` went {}", name, series(values_));
    case GuardSort::identity: return fmt::format("`{}` was another object", name);
    case GuardSort::global_state: return fmt::format("the global setting `{}` changed", name);
    case GuardSort::backend: return "it was given to torch.compile with other options";
    case GuardSort::other: break;
  }
  return fmt::format("`{}` no longer held", guard_.text);
}

std::pair<std::string_view, std::string> RecompileCause::cause_and_fix(const std::string& name) const {
  const auto for_each_dimension = [&](std::string_view function) {
    Strings lines;
    for (const auto& [source, dimension] : dimensions_ | std::views::take(8))
      lines.push_back(fmt::format("{}({}, {})", function, source_in_user_code(source), dimension));
    return join(lines, "\n");
  };
  // After a graph break, or inside PyTorch's own wrappers, the tensor has no name at the call.
  const bool is_argument = !name.starts_with("___") && !name.starts_with("args[") &&
                           parse_function_name(definition_.function).resumed_after_line == 0;
  const auto assign = [&](std::string_view value) { return fmt::format("{} = {}", name, value); };
  switch (guard_.sort) {
    case GuardSort::size:
      if (!is_argument) return {"shape-changed-inside", "torch._dynamo.config.assume_static_by_default = False"};
      return {"shape-changed", for_each_dimension("torch._dynamo.mark_dynamic")};
    case GuardSort::small_size:
      return {"size-zero-or-one", for_each_dimension("torch._dynamo.decorators.mark_unbacked")};
    case GuardSort::size_range: return {"size-out-of-range", ""};
    case GuardSort::rank: {
      const std::string& rank =
          std::ranges::max(values_, {}, [](const std::string& text) { return parse_number<int>(text); });
      return {"rank-changed", assign(fmt::format("{0}[(None,) * ({1} - {0}.dim())]", name, rank))};
    }
    case GuardSort::stride: return {"layout-changed", assign(name + ".contiguous()")};
    case GuardSort::dtype: return {"dtype-changed", assign(fmt::format("{}.to(torch.{})", name, values_.front()))};
    case GuardSort::device: return {"device-changed", ""};
    case GuardSort::requires_grad: return {"requires-grad-changed", assign(name + ".detach()")};
    case GuardSort::number:
      if (!parse_number<int64_t>(guard_.before))
        return {"float-changed", assign(fmt::format("torch.as_tensor({})", name))};
      if (name.starts_with("self."))
        return {"integer-changed",
                "torch._dynamo.config.allow_unspec_int_on_nn_module = True\n"
                "torch._dynamo.config.assume_static_by_default = False"};
      return {"integer-changed", fmt::format("torch.compiler.config.dynamic_sources += \",{}\"", guard_.source)};
    case GuardSort::length: return {"length-changed", ""};
    case GuardSort::identity: return {"object-changed", ""};
    case GuardSort::global_state: return {"global-state-changed", ""};
    case GuardSort::backend: return {"option-changed", ""};
    case GuardSort::other: break;
  }
  return {"guard-failed", ""};
}

Finding RecompileCause::finding() const {
  const std::string name = source_in_user_code(guard_.source);
  const Frame& place = call_site_.file.empty() ? definition_ : call_site_;
  auto [cause, fix] = cause_and_fix(name);
  return {.cause = std::string(cause),
          .arguments = {{"error", fmt::format("{}: {} at {}", function_, what_changed(name), place.short_place())},
                        {"call_site", call_site_.file.empty() ? "" : " at " + call_site_.short_place()}},
          .evidence = {guard_.text},
          .place = place,
          .fixes = fix.empty() ? std::vector<Fix>() : std::vector<Fix>{{"paste", fix}}};
}

}  // namespace kcache
