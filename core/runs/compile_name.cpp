#include "runs/compile_name.hpp"

#include <algorithm>
#include <ranges>

namespace kcache {
namespace {

bool is_wrapper_name(std::string_view name) {
  return name.contains("wrapper") || name.starts_with("wrapped") || name.starts_with("decorate") ||
         is_one_of(name, {"inner", "inner_fn", "_fn", "new_forward", "_call_impl", "_wrapped_call_impl", "__call__"});
}

bool is_called_as_module(const TracedCompile& compile) {
  for (const Frame& caller : compile.stack | std::views::drop(1)) {
    if (caller.function.ends_with("_call_impl")) return true;
    if (owner_of(caller.file) != Owner::pytorch && !is_wrapper_name(caller.function)) break;
  }
  return false;
}

// A compile that fails leaves no guards, and only those say what a wrapper wraps.
std::string name_by_call(const TracedCompile& compile) {
  const std::string_view what = is_called_as_module(compile) ? "module" : "function";
  const Frame site = call_site(compile.stack);
  if (!site.file.empty()) return fmt::format("the {} called at {}", what, site.short_place());
  return compile.id.empty() ? fmt::format("a {}", what) : fmt::format("the {} of compile {}", what, compile.id);
}

std::string function_name(const TracedCompile& compile, std::string_view function, std::string_view class_name) {
  if (is_wrapper(compile)) {
    function = compile.names.wrapped_function;
    if (is_wrapper_name(function)) function = {};
    if (function.empty() && !class_name.empty()) function = "forward";
  }
  if (function.empty()) return name_by_call(compile);
  if (function == "<lambda>") return fmt::format("the lambda at {}", compile.function().short_place());
  return class_name.empty() ? std::string(function) : fmt::format("{}.{}", class_name, function);
}

}  // namespace

bool is_wrapper(const TracedCompile& compile) {
  const Frame frame = compile.function();
  if (!is_wrapper_name(parse_function_name(frame.function).function)) return false;
  return owner_of(frame.file) != Owner::user || !compile.names.wrapped_function.empty();
}

std::string compile_name(const TracedCompile& compile, std::string_view class_name) {
  if (compile.pass == TracedCompile::Pass::ahead_of_time) return "ahead-of-time build";
  if (!compile.names.class_name.empty()) class_name = compile.names.class_name;
  const Frame frame = compile.function();
  const auto [function, resumed_after] = parse_function_name(frame.function);
  // The line of a decorator means nothing to the user.
  const int line = is_wrapper(compile) ? 0 : resumed_after;
  return graph_name(function_name(compile, function, class_name), line, compile.pass == TracedCompile::Pass::backward);
}

Frame call_site(std::span<const Frame> stack) {
  const auto callers = stack | std::views::drop(1);
  const auto is_users = [](const Frame& frame) { return owner_of(frame.file) == Owner::user; };
  const auto found = std::ranges::find_if(callers, is_users);
  return found == callers.end() ? Frame() : *found;
}

}  // namespace kcache
