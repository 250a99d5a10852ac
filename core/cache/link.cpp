#include "cache/link.hpp"

#include <algorithm>

#include "cache/areas.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

// Finds drafts by a hash. Linking waits mostly for memory, and a sorted array is a tenth the size of a hash table.
class HashIndex {
 public:
  using Row = std::pair<size_t, EntryIndex>;

  explicit HashIndex(std::vector<Row> rows) : rows_(std::move(rows)) { std::ranges::sort(rows_); }

  [[nodiscard]] auto find(size_t hash) const {
    return std::ranges::equal_range(rows_, hash, {}, &Row::first) | std::views::values;
  }

 private:
  std::vector<Row> rows_;
};

size_t hash_of(std::string_view text) { return std::hash<std::string_view>()(text); }

// An entry links only to those of its own scope.
size_t scoped(const Entry& entry, size_t hash) { return hash ^ hash_of(link_scope(entry.area)); }

HashIndex index_by_key(const Drafts& drafts) {
  std::vector<HashIndex::Row> rows;
  for (EntryIndex i = 0; i < drafts.size(); ++i) {
    const Entry& entry = drafts[i].entry;
    if (is_keyed(entry.kind)) rows.emplace_back(scoped(entry, hash_of(entry.key)), i);
    if (!entry.alias.empty()) rows.emplace_back(scoped(entry, hash_of(entry.alias)), i);
  }
  return HashIndex(std::move(rows));
}

HashIndex index_by_digest(const Drafts& drafts) {
  std::vector<HashIndex::Row> rows;
  for (EntryIndex i = 0; i < drafts.size(); ++i) {
    if (drafts[i].digest != 0) rows.emplace_back(scoped(drafts[i].entry, drafts[i].digest), i);
  }
  return HashIndex(std::move(rows));
}

class Linker {
 public:
  explicit Linker(Drafts& drafts) : drafts_(drafts), keys_(index_by_key(drafts)), digests_(index_by_digest(drafts)) {}

  void run() {
    parallel_for_light(drafts_.size(), [&](size_t i) { follow_keys(static_cast<EntryIndex>(i)); });
    for (EntryIndex i = 0; i < drafts_.size(); ++i) follow_kernels(i);
    for (EntryIndex i = 0; i < drafts_.size(); ++i) share_builds_with_twin(i);
    for (EntryIndex i = 0; i < drafts_.size(); ++i) {
      std::vector<EntryIndex>& uses = entry(i).uses;
      put_in_order(uses);
      for (const EntryIndex used : uses) entry(used).used_by.push_back(i);
    }
  }

 private:
  Entry& entry(EntryIndex index) { return drafts_[index].entry; }

  auto with_key(const Entry& from, std::string_view key) {
    const auto has_it = [this, key](EntryIndex index) { return entry(index).key == key || entry(index).alias == key; };
    return keys_.find(scoped(from, hash_of(key))) | std::views::filter(has_it);
  }

  auto with_digest(const Entry& from, uint64_t digest) { return digests_.find(scoped(from, digest)); }

  void link(EntryIndex user, EntryIndex used) {
    if (is_above(entry(user).kind, entry(used).kind)) entry(user).uses.push_back(used);
  }

  // It changes only that draft.
  void follow_keys(EntryIndex self) {
    Draft& draft = drafts_[self];
    for (const std::string& key : std::exchange(draft.used_keys, {})) {
      for (const EntryIndex used : with_key(draft.entry, key)) link(self, used);
    }
    for (const std::string& key : draft.used_headers) {
      for (const EntryIndex used : with_key(draft.entry, key)) {
        if (entry(used).kind == Kind::header) link(self, used);
      }
    }
  }

  void follow_kernels(EntryIndex self) {
    const Draft& draft = drafts_[self];
    for (const KernelClue& kernel : draft.kernels) {
      const auto launch = [&](EntryIndex used) {
        link(self, used);
        entry(used).name = kernel.name;
      };
      if (kernel.key.empty())
        std::ranges::for_each(with_digest(draft.entry, kernel.digest), launch);
      else
        std::ranges::for_each(with_key(draft.entry, kernel.key), launch);
    }
    if (draft.entry.kind == Kind::wrapper) mark_spare_copies(draft);
    if (draft.built_from.empty()) return;
    for (const EntryIndex kernel : with_key(draft.entry, draft.built_from)) link(kernel, self);
  }

  // The `kernel path` comment of a template kernel names a second file with its text, which is never compiled.
  void mark_spare_copies(const Draft& wrapper) {
    for (const EntryIndex used : wrapper.entry.uses) {
      Entry& kernel = entry(used);
      if (kernel.kind != Kind::triton || kernel.state != State::unbuilt ||
          std::ranges::contains(wrapper.kernels, kernel.key, &KernelClue::key))
        continue;
      kernel.state = State::ok;
      kernel.variant = spare_copy_variant;
    }
  }

  // A build names only the first module that asked for it.
  void share_builds_with_twin(EntryIndex self) {
    if (entry(self).kind != Kind::triton || !entry(self).uses.empty() || drafts_[self].digest == 0) return;
    for (const EntryIndex twin : with_digest(entry(self), drafts_[self].digest) | std::views::take(8)) {
      if (entry(self).uses.empty()) entry(self).uses = entry(twin).uses;
    }
  }

  Drafts& drafts_;
  HashIndex keys_;
  HashIndex digests_;
};

// For each place in the order of that text, where the draft that belongs there is now.
std::vector<size_t> order_by(const Drafts& drafts, std::string Entry::* text) {
  std::vector<std::pair<std::string_view, size_t>> sorted;
  sorted.reserve(drafts.size());
  for (const Draft& draft : drafts) sorted.emplace_back(draft.entry.*text, sorted.size());
  std::ranges::sort(sorted);
  return {std::from_range, sorted | std::views::values};
}

// A draft is large, so each is moved only once.
void rearrange(Drafts& drafts, std::vector<size_t> source_of) {
  for (size_t start = 0; start < drafts.size(); ++start) {
    if (source_of[start] == start) continue;
    Draft first = std::move(drafts[start]);
    size_t place = start;
    while (source_of[place] != start) {
      drafts[place] = std::move(drafts[source_of[place]]);
      place = std::exchange(source_of[place], place);
    }
    drafts[place] = std::move(first);
    source_of[place] = place;
  }
}

void add_place_to_id(Draft& draft) {
  Entry& entry = draft.entry;
  const std::string_view folder = parent_path(entry.files.front().path);
  const std::string_view place = file_name(folder) == entry.key ? parent_path(folder) : folder;
  entry.id += fmt::format("@{}", place.empty() ? name_of(entry.kind) : place);
}

}  // namespace

void assign_ids(Drafts& drafts) {
  parallel_for_light(drafts.size(), [&](size_t i) { drafts[i].entry.id = drafts[i].entry.key; });
  std::vector<size_t> order = order_by(drafts, &Entry::key);
  const auto share_key = [&](size_t one, size_t other) { return drafts[one].entry.key == drafts[other].entry.key; };
  bool has_namesakes = false;
  for (const auto namesakes : order | std::views::chunk_by(share_key)) {
    if (namesakes.size() == 1) continue;
    has_namesakes = true;
    for (const size_t index : namesakes) add_place_to_id(drafts[index]);
  }
  rearrange(drafts, has_namesakes ? order_by(drafts, &Entry::id) : std::move(order));
}

void link_entries(Drafts& drafts) { Linker(drafts).run(); }

}  // namespace kcache
