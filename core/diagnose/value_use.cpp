#include "diagnose/value_use.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <functional>
#include <ranges>

#include "formats/logged_stack.hpp"
#include "runs/compile_name.hpp"

namespace kcache {
namespace {

Stack where_made_constant(Recompiles recompiles) {
  for (const SurveyedCompile* compile : recompiles) {
    const Specialisation* specialisation = specialisation_of(*compile);
    Stack stack = specialisation ? model_frames(specialisation->stack) : Stack();
    if (!stack.empty()) return stack;
  }
  return {};
}

// A tensor's guard stands at its first use, which is no better a place than any other.
bool is_of_python_value(const FailedGuard& guard) {
  using enum FailedGuard::Sort;
  return std::ranges::contains(std::array{integer, floating, constant, type, length, keys}, guard.sort);
}

// As `self.steps += 1` and `self.losses.append(loss)` do.
bool changes_attribute(const Frame& line, const FailedGuard& guard) {
  const std::string source = source_in_user_code(guard.source);
  if (!source.contains('.')) return false;
  const std::string attribute = RE2::QuoteMeta(source.substr(source.rfind('.')));
  const RE2 change(attribute + R"((?: *[-+*/]=|\.(?:append|extend|insert|add|update|pop)\())");
  return RE2::PartialMatch(line.code, change);
}

void move_to(Finding& finding, Stack stack, const SurveyedCompile& compile) {
  // A guard's comment has only the end of a path.
  const Frame place = place_in(stack);
  if (!place.file.starts_with('/') || owner_of(place.file) != Owner::user) return;
  finding.place = place;
  stack.append_range(model_frames(compile.traced.stack) | std::views::drop(1));
  finding.stack = std::move(stack);
}

// Where only a decorator's wrapper is known, as that of `torch.no_grad()`, the guard's stack shows what is inside.
void name_what_is_wrapped(Finding& finding, const Stack& stack, const SurveyedCompile& compile) {
  const GuardDump& names = compile.traced.names;
  const bool is_unnamed = is_wrapper(compile.traced) && names.wrapped_function.empty() && names.class_name.empty();
  if (!is_unnamed) return;
  finding.arguments["function"] = stack.back().function;
  const std::string name = replace_all(source_in_user_code(compile.guard.source), "args[0].", "self.");
  if (stack.back().code.contains(name)) finding.arguments["name"] = name;
}

Stack where_value_is_read(const SurveyedCompile& compile) {
  Stack stack = is_of_python_value(compile.guard) ? model_frames(compile.guard.stack) : Stack();
  std::erase_if(stack, [](const Frame& frame) { return owner_of(frame.file) == Owner::pytorch || frame.code.empty(); });
  return stack;
}

void name_line(Finding& finding, const Frame& line) {
  finding.arguments["line"] = line;
  if (!line.same_place(finding.place)) finding.evidence.push_back(fmt::format("{}: {}", line.short_place(), line.code));
}

// Whether `part` goes on after a graph break in `caller`.
bool resumes(const Frame& part, const Frame& caller) {
  const FunctionName name = parse_function_name(part.function);
  const bool is_same_function =
      part.file == caller.file && name.function == parse_function_name(caller.function).function;
  return name.resumed_after_line > 0 && is_same_function;
}

}  // namespace

// What follows a graph break is called from the break's line, but gets only that line's result from there.
Frame place_of_change(const SurveyedCompile& recompile) {
  const TracedCompile& compile = recompile.traced;
  const bool is_result_of_break = recompile.guard.source.contains("___stack");
  if (is_result_of_break) return place_of_call(compile);

  const auto first_part = std::ranges::adjacent_find(compile.stack, std::not_fn(resumes));
  const Frame site = call_site({first_part, compile.stack.end()});
  return site.file.empty() ? place_of_call(compile) : site;
}

void point_at_use(Finding& finding, const RecompileCause& cause, Recompiles recompiles) {
  const SurveyedCompile& first = *recompiles.front();
  if (const Stack stack = where_made_constant(recompiles); !stack.empty()) {
    if (cause.id == "size-specialised")
      move_to(finding, stack, first);
    else
      finding.remarks.emplace_back("needs-constant");
    return name_line(finding, stack.front());
  }
  if (cause.id == "size-out-of-range" && cause.form.empty() && !first.guard.stack.empty())
    return name_line(finding, first.guard.stack.front());

  const Stack stack = where_value_is_read(first);
  if (stack.empty() || cause.is_expected || cause.id == "instance-changed") return;
  name_what_is_wrapped(finding, stack, first);
  const bool changes_it = changes_attribute(stack.front(), first.guard);
  if (changes_it) move_to(finding, stack, first);
  finding.remarks.emplace_back(changes_it ? "changed-at" : "read-at");
  name_line(finding, stack.front());
}

}  // namespace kcache
