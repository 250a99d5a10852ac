#include "formats/stack.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "sys/text.hpp"

namespace kcache {

Stack parse_stack(std::string_view text) {
  Stack stack;
  bool expects_code = false;
  for (const std::string_view line : split_lines(text)) {
    const std::string_view rest = text_after(line, "File \"");
    const size_t path_end = rest.rfind("\", line ");
    const std::string_view place = rest.substr(std::min(path_end, rest.size()));
    if (const auto number = parse_number<int>(text_between(place, ", line ", ", in "))) {
      stack.push_back({std::string(rest.substr(0, path_end)), *number, std::string(text_after(place, ", in ")), ""});
      expects_code = true;
    } else if (std::exchange(expects_code, false)) {
      stack.back().code = trim(line);
    }
  }
  std::ranges::reverse(stack);
  return stack;
}

Owner owner_of(std::string_view file) {
  if (file.contains("-packages/torch/") || file.starts_with('<') || is_guest_file(file)) return Owner::pytorch;
  return file.contains("/site-packages/") || file.contains("/dist-packages/") || file.contains("/lib/python3")
             ? Owner::package
             : Owner::user;
}

const Frame* compiled_frame(const Stack& stack) {
  if (stack.empty()) return nullptr;
  return &*std::ranges::min_element(stack | std::views::reverse, {}, [](const Frame& f) { return owner_of(f.file); });
}

FunctionName parse_function_name(std::string_view name) {
  constexpr std::string_view prefix = "torch_dynamo_resume_in_";
  FunctionName result{name};
  while (result.function.starts_with(prefix)) {
    const size_t at = result.function.rfind("_at_");
    if (at == std::string_view::npos || at < prefix.size()) break;
    if (result.resumed_after_line == 0)
      result.resumed_after_line = parse_number<int>(result.function.substr(at + 4)).value_or(0);
    result.function = result.function.substr(prefix.size(), at - prefix.size());
  }
  return result;
}

std::string graph_name(std::string_view function, int resumed_after_line, bool is_backward) {
  Strings notes;
  if (resumed_after_line > 0) notes.push_back(fmt::format("after line {}", resumed_after_line));
  if (is_backward) notes.emplace_back("backward");
  return notes.empty() ? std::string(function) : fmt::format("{} ({})", function, join(notes, ", "));
}

}  // namespace kcache
