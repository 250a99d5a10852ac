#include "formats/guard.hpp"

#include <re2/re2.h>

#include <list>

namespace kcache {
namespace {

using Sort = FailedGuard::Sort;

struct GuardForm {
  GuardForm(Sort sort, std::string_view pattern)
      : sort(sort), pattern(fill(pattern, {{"source", R"((?P<source>[A-Za-z_][\w.\[\]']*))"}})) {}

  Sort sort;
  RE2 pattern;
};

const std::list<GuardForm>& guard_forms() {
  static const auto forms = [] {
    std::list<GuardForm> list;
    const std::string change = R"(expected (?P<before>.+?), actual (?P<after>.+))";
    list.emplace_back(Sort::size, R"(tensor '(?P<source>.+)' size mismatch at index (?P<dimension>\d+)\. )" + change);
    list.emplace_back(Sort::stride,
                      R"(tensor '(?P<source>.+)' stride mismatch at index (?P<dimension>\d+)\. )" + change);
    list.emplace_back(Sort::rank, R"(tensor '(?P<source>.+)' rank mismatch\. )" + change);
    list.emplace_back(Sort::dtype, R"(tensor '(?P<source>.+)' dtype mismatch\. )" + change);
    list.emplace_back(Sort::device, R"(tensor '(?P<source>.+)' (?:dispatch key set|.*device.*) mismatch\. )" + change);
    list.emplace_back(Sort::requires_grad, R"(tensor '(?P<source>.+)' requires_grad mismatch.*)");
    list.emplace_back(Sort::small_size, R"(2 <= {source}\.size\(\)\[(?P<dimension>\d+)\])");
    list.emplace_back(Sort::size, R"({source}\.size\(\)\[(?P<dimension>\d+)\] == (?P<before>\d+))");
    list.emplace_back(Sort::equal_sizes, R"({source}\.size\(\)\[(?P<dimension>\d+)\] == \S+\.size\(\)\[\d+\])");
    list.emplace_back(Sort::stride, R"({source}\.(?:stride\(\)\[(?P<dimension>\d+)\]|storage_offset\(\)) == .+)");
    list.emplace_back(Sort::size_range, R"((?:.*?[^\w.\[\]'])??{source}\.size\(\)\[(?P<dimension>\d+)\].*)");
    list.emplace_back(Sort::aliasing, R"(Duplicate tensors? found.*)");
    list.emplace_back(Sort::type, R"({source} is (?:not )?None)");
    list.emplace_back(Sort::aliasing, R"({source} is [\w.\[\]']+)");
    list.emplace_back(Sort::length, R"(len\({source}\) [=!]= (?P<before>\d+).*)");
    list.emplace_back(Sort::length, R"(not {source})");
    list.emplace_back(Sort::training, R"({source}\.training == .*)");
    list.emplace_back(Sort::training, R"(___check_obj_id\({source}\.training,.*)");
    list.emplace_back(Sort::integer, R"({source} == (?P<before>-?\d+))");
    list.emplace_back(Sort::floating, R"({source} == (?P<before>-?\d[\d.e+-]*))");
    list.emplace_back(Sort::floating, R"(___as_tensor\({source}\)\.item\(\) == (?P<before>-?\d[\d.e+-]*))");
    // A guard on arithmetic with the number, such as `(1.0 + ((-1)*decay)) == 0.8`.
    const std::string formula = R"([-+*/%() .\d]*(?:___as_tensor\()?{source}(?:\)\.item\(\))?[-+*/%() .\d]+ [=!]= )";
    list.emplace_back(Sort::floating, formula + R"(-?\d+[.e][\d.e+-]*)");
    list.emplace_back(Sort::integer_range, R"((?:-?\d+ <=? )?{source}(?: (?:<=?|>=?|!=) -?\d+)?)");
    list.emplace_back(Sort::constant, R"({source} == (?P<before>.+))");
    list.emplace_back(Sort::type, R"(___check_type_id\({source},.*)");
    list.emplace_back(Sort::type, R"(expected type of '{source}' to be .*)");
    list.emplace_back(Sort::keys, R"(list\((?:dict\.keys\()?{source}(?:\.keys\(\)|\))\).*)");
    list.emplace_back(Sort::keys, R"((?:not )?___dict_contains\([^,]+, {source}\).*)");
    list.emplace_back(Sort::keys, R"((?:KeyError on |(?:not )?hasattr\(){source}.*)");
    list.emplace_back(Sort::global_state, R"(GLOBAL_STATE changed: (?P<source>.+))");
    list.emplace_back(Sort::backend, R"((?:___check_current_backend|BACKEND_MATCH).*)");
    list.emplace_back(Sort::identity, R"(___check_obj_id\({source},.*)");
    list.emplace_back(Sort::identity, R"(Cache line invalidated because {source} got deallocated.*)");
    // RE2 makes the names on first use, under a lock that TSan cannot see.
    for (const GuardForm& form : list) std::ignore = form.pattern.NamedCapturingGroups();
    return list;
  }();
  return forms;
}

// From 2.7 on, a local's name stands bare.
std::string full_source(std::string_view source) {
  const std::string_view name = leading_identifier(source);
  if (name.empty() || source.contains('(')) return std::string(source);
  const bool is_full = (name == "L" || name == "G") && source.substr(1).starts_with('[');
  return is_full ? std::string(source) : fmt::format("L['{}']{}", name, source.substr(name.size()));
}

// A range names a line for each of its ends, and the upper one comes last.
Stack stack_of_guard(std::string_view reason) {
  Stack stack = parse_stack(text_after(reason, "User stack trace:"));
  if (!stack.empty()) return stack;
  static const RE2 comment(R"(.*(?:  #|\) and) (.+?)  # (\S+\.py):(\d+) in (\w+))");
  Frame frame;
  if (RE2::PartialMatch(reason, comment, &frame.code, &frame.file, &frame.line, &frame.function))
    stack.push_back(std::move(frame));
  return stack;
}

}  // namespace

FailedGuard FailedGuard::parse(std::string_view reason) {
  static const RE2 around(R"(^[!\d/_]+: |(?s:(?:\s+# |\n|\s+\(HINT|; [!\d/_]+: ).*)$)");
  static const RE2 id(R"(^([!\d/]+)[_\d]*: )");
  FailedGuard guard{.text = std::string(reason.substr(0, 2000)), .stack = stack_of_guard(reason)};
  RE2::PartialMatch(reason, id, &guard.compile_id);
  RE2::GlobalReplace(&guard.text, around, "");
  guard.text = trim(guard.text);

  for (const GuardForm& form : guard_forms()) {
    std::array<absl::string_view, 5> groups;
    if (!form.pattern.Match(guard.text, 0, guard.text.size(), RE2::ANCHOR_BOTH, groups.data(), groups.size())) continue;
    Values values;
    for (const auto& [name, index] : form.pattern.NamedCapturingGroups()) values[name] = groups.at(index);
    guard.sort = form.sort;
    guard.source = form.sort == Sort::global_state || form.sort == Sort::backend ? values["source"]
                                                                                 : full_source(values["source"]);
    guard.dimension = parse_number<int>(values["dimension"]).value_or(0);
    guard.before = values["before"];
    guard.after = values["after"].substr(0, values["after"].find(". "));
    break;
  }
  return guard;
}

std::string source_in_user_code(std::string_view source) {
  static const RE2 scope(R"(^(?:L\['kwargs'\]|[LG])\['(\w+)'\])");
  static const RE2 attribute(R"(\._(?:modules|parameters|buffers)\['(\w+)'\])");
  static const RE2 numbered(R"(\.(\d+)\b)");
  static const RE2 internals(R"(\.__(?:dict|code)__$)");
  std::string text(source);
  RE2::Replace(&text, internals, "");
  RE2::Replace(&text, scope, "\\1");
  RE2::GlobalReplace(&text, attribute, ".\\1");
  RE2::GlobalReplace(&text, numbered, "[\\1]");
  return text;
}

}  // namespace kcache
