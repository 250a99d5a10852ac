#include "cli/typed_words.hpp"

#include <algorithm>
#include <numeric>

#include "runs/trace_files.hpp"

namespace kcache::cli {
namespace {

// How many letters are missing, extra, wrong, or swapped with their neighbour.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::vector<size_t>> edits(a.size() + 1, std::vector<size_t>(b.size() + 1));
  std::ranges::iota(edits[0], 0UZ);
  for (size_t i = 1; i <= a.size(); ++i) {
    edits[i][0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replaced = edits[i - 1][j - 1] + (tolower(a[i - 1]) == tolower(b[j - 1]) ? 0 : 1);
      edits[i][j] = std::min({replaced, edits[i - 1][j] + 1, edits[i][j - 1] + 1});
      const bool is_swap = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (is_swap) edits[i][j] = std::min(edits[i][j], edits[i - 2][j - 2] + 1);
    }
  }
  return edits.back().back();
}

}  // namespace

std::optional<std::string> closest_name(std::string_view typed, const Strings& names) {
  const auto distance = [&](const std::string& name) { return edit_distance(typed, name); };
  const auto closest = std::ranges::min_element(names, {}, distance);
  if (closest != names.end() && distance(*closest) <= (typed.size() < 4 ? 1 : 2)) return *closest;
  const auto longer = std::ranges::find_if(names, [&](const std::string& name) { return name.starts_with(typed); });
  return longer != names.end() && typed.size() >= 3 ? std::optional(*longer) : std::nullopt;
}

Strings with_traces_joined(const Strings& words) {
  Strings joined;
  bool follows_trace = false;
  bool is_past_options = false;
  for (const std::string& word : words) {
    is_past_options = is_past_options || word == "--";
    if (follows_trace && is_file(word) && is_trace_log(word)) {
      joined.back() += trace_separator + word;
      continue;
    }
    const bool is_value = !joined.empty() && joined.back() == "--trace";
    follows_trace = !is_past_options && (is_value || word.starts_with("--trace="));
    joined.push_back(word);
  }
  return joined;
}

}  // namespace kcache::cli
