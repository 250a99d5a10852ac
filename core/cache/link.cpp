#include "cache/link.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "cache/areas.hpp"
#include "formats/key.hpp"
#include "sys/hash.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

// Finds the drafts of one link scope by a key, or by a digest.
template <class Clue>
class Index {
 public:
  // Most caches have only the scope of their root.
  explicit Index(size_t expected) { scopes_[""].reserve(expected); }

  void add(const Entry& entry, Clue clue, EntryIndex index) { scopes_[link_scope(entry.area)].emplace(clue, index); }

  [[nodiscard]] auto find(const Entry& from, Clue clue) const {
    static const Scope none;
    const auto scope = scopes_.find(link_scope(from.area));
    const auto [first, last] = (scope == scopes_.end() ? none : scope->second).equal_range(clue);
    return std::ranges::subrange(first, last) | std::views::values;
  }

 private:
  using Scope = std::unordered_multimap<Clue, EntryIndex>;
  std::unordered_map<std::string_view, Scope> scopes_;
};

bool is_tuning_result(const Draft& draft) {
  return draft.entry.kind == Kind::autotune && draft.entry.file_ending(".best_config");
}

std::string_view folder_of(const Draft& draft) { return parent_path(draft.entry.files.front().path); }

class Linker {
 public:
  explicit Linker(Drafts& drafts) : drafts_(drafts), keys_(drafts.size()), digests_(drafts.size()) {
    for (EntryIndex i = 0; i < drafts.size(); ++i) {
      const Draft& draft = drafts[i];
      if (is_keyed(draft.entry.kind)) keys_.add(draft.entry, draft.entry.key, i);
      if (!draft.entry.alias.empty()) keys_.add(draft.entry, draft.entry.alias, i);
      if (draft.digest != 0) digests_.add(draft.entry, draft.digest, i);
    }
  }

  void run() {
    parallel_for(drafts_.size(), usable_cores(), {}, [&](size_t i) { follow_keys(static_cast<EntryIndex>(i)); });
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

  void link(EntryIndex user, EntryIndex used) {
    if (is_above(entry(user).kind, entry(used).kind)) entry(user).uses.push_back(used);
  }

  // It changes only that draft.
  void follow_keys(EntryIndex self) {
    Draft& draft = drafts_[self];
    for (const std::string& key : std::exchange(draft.used_keys, {})) {
      for (const EntryIndex used : keys_.find(draft.entry, key)) link(self, used);
    }
    for (const std::string& key : draft.used_headers) {
      for (const EntryIndex used : keys_.find(draft.entry, key)) {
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
        std::ranges::for_each(digests_.find(draft.entry, kernel.digest), launch);
      else
        std::ranges::for_each(keys_.find(draft.entry, kernel.key), launch);
    }
    if (draft.entry.kind == Kind::wrapper) mark_spare_copies(draft);
    if (draft.built_from.empty()) return;
    for (const EntryIndex kernel : keys_.find(draft.entry, draft.built_from)) link(kernel, self);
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
    for (const EntryIndex twin : digests_.find(entry(self), drafts_[self].digest) | std::views::take(8)) {
      if (entry(self).uses.empty()) entry(self).uses = entry(twin).uses;
    }
  }

  Drafts& drafts_;
  Index<std::string_view> keys_;
  Index<uint64_t> digests_;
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
  const std::string_view folder = folder_of(draft);
  const std::string_view place = file_name(folder) == entry.key ? parent_path(folder) : folder;
  entry.id += fmt::format("@{}", place.empty() ? name_of(entry.kind) : place);
}

void merge_tuning_result(Draft& kernel, Draft& result) {
  kernel.entry.files.append_range(std::exchange(result.entry.files, {}));
  kernel.entry.findings.append_range(result.entry.findings);
  if (result.entry.state == State::broken) kernel.entry.state = State::broken;
  kernel.entry.is_unreadable |= result.entry.is_unreadable;
  kernel.used_keys.append_range(result.used_keys);
  kernel.is_tunable = false;
}

}  // namespace

void attach_tuning_results(Drafts& drafts) {
  std::unordered_map<std::string_view, std::string_view> kernel_of_build(drafts.size());
  std::unordered_map<std::string_view, std::vector<Draft*>> kernels_in_folder;
  std::vector<Draft*> results;
  for (Draft& draft : drafts) {
    if (!draft.built_from.empty()) kernel_of_build[draft.entry.key] = draft.built_from;
    if (draft.entry.kind == Kind::triton && draft.entry.file_ending(".py"))
      kernels_in_folder[parent_path(draft.entry.file_ending(".py")->path)].push_back(&draft);
    if (is_tuning_result(draft)) results.push_back(&draft);
  }

  // The file's name hashes a digest of PyTorch's source that no cache holds, so the surest clue comes first.
  const auto attach_where = [&](auto is_owner) {
    std::erase_if(results, [&](Draft* result) {
      auto owners = kernels_in_folder[folder_of(*result)] |
                    std::views::filter([&](Draft* kernel) { return is_owner(*kernel, *result); });
      if (std::ranges::distance(owners) != 1) return false;
      merge_tuning_result(*owners.front(), *result);
      return true;
    });
  };
  attach_where([&](const Draft& kernel, const Draft& result) {
    return !result.used_keys.empty() && kernel_of_build[result.used_keys.front()] == kernel.entry.key;
  });
  attach_where([](const Draft& kernel, const Draft& result) {  // PyTorch 2.6 hashes the module's name alone.
    return kernel.is_tunable && result.entry.key == sha256_hex(kernel.entry.key + ".py:");
  });
  attach_where([](const Draft& kernel, const Draft&) { return kernel.is_tunable; });

  for (Draft* orphan : results) orphan->used_keys.clear();
  std::erase_if(drafts, [](const Draft& draft) { return draft.entry.files.empty(); });
}

void assign_ids(Drafts& drafts) {
  for (Draft& draft : drafts) draft.entry.id = draft.entry.key;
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
