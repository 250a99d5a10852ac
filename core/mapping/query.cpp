#include "mapping/query.hpp"

#include <algorithm>

#include "mapping/source_map.hpp"

namespace kcache {
namespace {

bool mentions(const Snapshot& cache, const Entry& entry, std::string_view text) {
  if (has_text_ignoring_case(entry.name, text) || has_text_ignoring_case(entry.variant, text)) return true;
  if (entry.function && has_text_ignoring_case(cache.functions[*entry.function].label, text)) return true;
  // A short word occurs by chance in many hashes, so it must start an id or end a path.
  if (entry.id.starts_with(text)) return true;
  return std::ranges::any_of(entry.files, [&](const File& file) {
    return text.size() < 8 ? file.path.ends_with(text) : has_text(file.path, text);
  });
}

}  // namespace

std::vector<EntryIndex> filter_entries(const Snapshot& cache, const Filter& filter) {
  std::vector<bool> from_source(cache.entries.size(), !filter.source);
  if (filter.source) {
    const ModelIndex index(cache);
    for (const ModelIndex::Line* line : index.lines_at(*filter.source)) {
      for (const EntryIndex entry : line->entries) from_source[entry] = true;
    }
    // It holds graphs of its own, so it goes by the file of its function.
    const std::string tail = (fs::path("/") / filter.source->name).lexically_normal();
    for (const Entry& entry : cache.entries) {
      const bool is_of_file = ("/" + entry.variant).ends_with(tail);
      if (entry.kind == Kind::precompile && is_of_file) from_source[cache.index_of(entry)] = true;
    }
  }
  std::vector<EntryIndex> found;
  for (EntryIndex index = 0; index < cache.entries.size(); ++index) {
    const Entry& entry = cache[index];
    if (from_source[index] && (filter.kinds.empty() || std::ranges::contains(filter.kinds, entry.kind)) &&
        (filter.states.empty() || std::ranges::contains(filter.states, entry.state)) &&
        (filter.text.empty() || mentions(cache, entry, filter.text))) {
      found.push_back(index);
    }
  }
  return found;
}

bool comes_before(const Entry& a, const Entry& b, SortKey key) {
  switch (key) {
    case SortKey::size: return a.bytes > b.bytes;
    case SortKey::time: return a.compile_time > b.compile_time;
    case SortKey::age: return a.last_used < b.last_used;
    case SortKey::name: return std::tie(a.name, a.variant) < std::tie(b.name, b.variant);
    case SortKey::kind: return is_above(a.kind, b.kind);
    case SortKey::state: return a.state > b.state;
    case SortKey::id: break;
  }
  return a.id < b.id;
}

void sort_entries(const Snapshot& cache, std::span<EntryIndex> entries, SortKey key) {
  std::ranges::stable_sort(entries, [&](EntryIndex a, EntryIndex b) { return comes_before(cache[a], cache[b], key); });
}

}  // namespace kcache
