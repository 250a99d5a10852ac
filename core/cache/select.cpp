#include "cache/select.hpp"

#include <algorithm>

namespace kcache {
namespace {

using Matches = std::vector<const Entry*>;

Matches matching(const Snapshot& cache, const std::function<bool(const Entry&)>& is_match) {
  Matches matches;
  for (const Entry& entry : cache.entries) {
    if (is_match(entry)) matches.push_back(&entry);
  }
  return matches;
}

Matches by_path(const Snapshot& cache, std::string_view selector) {
  std::error_code ignored;
  const std::string resolved = fs::weakly_canonical(fs::absolute(selector, ignored), ignored)
                                   .lexically_relative(fs::weakly_canonical(cache.root.path(), ignored));
  return matching(cache, [&](const Entry& entry) {
    return std::ranges::any_of(entry.files, [&](const File& file) {
      return file.path == selector || file.path == resolved || file.name() == selector ||
             parent_path(file.path) == resolved;
    });
  });
}

Matches find_matches(const Snapshot& cache, std::string_view selector) {
  if (const Entry* exact = cache.find(selector)) return {exact};
  Matches matches =
      matching(cache, [&](const Entry& entry) { return is_kernel(entry.kind) && entry.name == selector; });
  if (matches.empty() && selector.contains('@'))
    matches = matching(cache, [&](const Entry& entry) { return entry.short_id() == selector; });
  if (matches.empty()) matches = matching(cache, [&](const Entry& entry) { return entry.id.starts_with(selector); });
  if (matches.empty()) matches = matching(cache, [&](const Entry& entry) { return entry.name == selector; });
  return matches.empty() ? by_path(cache, selector) : matches;
}

}  // namespace

Result<const Entry*> select_entry(const Snapshot& cache, std::string_view selector) {
  const Matches matches = selector.empty() ? Matches() : find_matches(cache, selector);
  if (matches.size() == 1) return matches.front();
  if (matches.empty())
    return fail("no entry in {} has the id, name or file '{}'", cache.root.path().native(), selector);

  constexpr size_t shown = 10;
  std::string candidates;
  for (const Entry* entry : matches | std::views::take(shown)) {
    candidates += fmt::format("\n  {}  {}  {}", entry->short_id(), name_of(entry->kind),
                              trim(entry->name + "  " + distinction(cache, *entry)));
  }
  if (matches.size() > shown) candidates += fmt::format("\n  and {} more", matches.size() - shown);
  return fail("'{}' fits {} entries; give the id of one:{}", selector, matches.size(), candidates);
}

std::string distinction(const Snapshot& cache, const Entry& entry) {
  const auto owners = entry.kind == Kind::triton_build ? cache.users(entry, Kind::triton) : std::vector{&entry};
  const auto wrappers = owners.size() == 1 && is_kernel(owners.front()->kind)
                            ? cache.users(*owners.front(), Kind::wrapper)
                            : std::vector<const Entry*>();
  return wrappers.size() == 1 ? std::string(trim(wrappers.front()->variant + " " + entry.variant)) : entry.variant;
}

Place Place::parse(std::string_view text) {
  const size_t colon = text.rfind(':');
  const auto line = colon == std::string_view::npos ? std::nullopt : parse_number<int>(text.substr(colon + 1));
  return {std::string(line ? text.substr(0, colon) : text), line};
}

}  // namespace kcache
