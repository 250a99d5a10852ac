#include "diagnose/edit.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <ranges>

#include "diagnose/survey.hpp"
#include "runs/compile_name.hpp"

namespace kcache {
namespace {

bool passes_arguments_on(const Frame& frame) {
  const bool is_module_call = frame.file.ends_with("/nn/modules/module.py") ||
                              frame.file.ends_with("/nn/parallel/distributed.py") ||
                              frame.file.ends_with("/_dynamo/external_utils.py");
  const bool is_decorator = owner_of(frame.file) != Owner::user && frame.code.ends_with("*args, **kwargs)");
  return enters_compiled_code(frame) || is_module_call || is_decorator;
}

bool may_be_called_by_user(const TracedCompile& compile) {
  if (parse_function_name(compile.function().function).resumed_after_line > 0) return false;
  const auto callers = compile.stack | std::views::drop(1);
  const auto caller = std::ranges::find_if_not(callers, passes_arguments_on);
  if (caller == callers.end()) return !knows_caller(compile);
  // Dynamo refuses to trace the functions that mark a tensor.
  return owner_of(caller->file) == Owner::user && std::none_of(caller, callers.end(), enters_compiled_code);
}

std::optional<int> position_of(const TracedCompile& compile, std::string_view parameter) {
  const auto& positions = compile.names.local_positions;
  const auto found = positions.find(parameter);
  if (found == positions.end() || is_wrapper(compile)) return std::nullopt;
  // A method that never uses `self` has no guard on it, so then only its source can tell.
  if (positions.contains("self")) return found->second - 1;
  return found->second == 0 ? std::optional(0) : std::nullopt;
}

}  // namespace

bool knows_caller(const TracedCompile& compile) {
  const bool comes_through_module = compile.stack.size() > 1 && compile.stack[1].function.ends_with("_call_impl");
  const bool comes_through_entry = compile.stack.size() > 1 && enters_compiled_code(compile.stack[1]);
  return compile.has_all_callers || comes_through_module || comes_through_entry;
}

std::optional<Variable> variable_of(std::string_view source) {
  static const RE2 name(R"([LG]\['(\w+)'\])");
  static const RE2 attribute(R"(.*(?:\.(\w+)|\.__dict__\['(\w+)'\]))");
  static const RE2 item(R"(.*\['(\w+)'\])");
  std::string word;
  std::string other_word;
  if (RE2::FullMatch(source, name, &word)) return Variable{"name", word};
  if (RE2::FullMatch(source, attribute, &word, &other_word)) return Variable{"attribute", word + other_word};
  if (RE2::FullMatch(source, item, &word)) return Variable{"item", word};
  return std::nullopt;
}

std::optional<ArgumentPath> argument_path(const TracedCompile& compile, std::string_view source) {
  // The trace is not trusted to write Python.
  static const RE2 shape(R"(L\['(\w+)'\]((?:\[\d{1,6}\]|\['[\w -]+'\]|\.[A-Za-z]\w*)*))");
  std::string name;
  std::string rest;
  if (!RE2::FullMatch(source, shape, &name, &rest) || name == "self" || !may_be_called_by_user(compile))
    return std::nullopt;
  rest = replace_all(rest, "'", "\"");
  if (name != "args" && name != "kwargs") return ArgumentPath{name, position_of(compile, name), rest};

  const std::string_view item = text_between(rest, "[", "]");
  const std::string within(text_after(rest, "]"));
  if (name == "kwargs" && item.starts_with('"'))
    return ArgumentPath{std::string(text_between(item, "\"", "\"")), std::nullopt, within};
  const std::optional<int> index = parse_number<int>(item);
  const bool takes_all = is_wrapper(compile) || position_of(compile, name) == 0;
  if (name == "args" && index && takes_all) return ArgumentPath{"", index, within};
  return std::nullopt;
}

}  // namespace kcache
