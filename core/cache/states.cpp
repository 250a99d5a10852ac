#include "cache/states.hpp"

#include <algorithm>
#include <set>

#include "cache/unknown.hpp"
#include "formats/journal.hpp"
#include "host/usage.hpp"
#include "sys/lock.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

// Triton takes no lock, so only age tells a compile that died from one that is running.
constexpr auto triton_patience = std::chrono::minutes(10);

// An entry may have more files than were seen, so none of them can be called missing.
void mark_partly_listed(Snapshot& cache) {
  const Strings folders = unlisted_folders(cache);
  if (folders.empty()) return;
  for (Entry& entry : cache.entries) {
    const auto has_part_in = [&](const std::string& folder) {
      if (entry.kind == Kind::serving) return folder.starts_with(entry.area);
      if (entry.kind == Kind::journal) return file_name(folder) == entry.key;
      return std::ranges::any_of(entry.files, [&](const File& file) { return parent_path(file.path) == folder; });
    };
    if (std::ranges::none_of(folders, has_part_in)) continue;
    entry.is_unreadable = true;
    if (std::erase_if(entry.findings, [](const Finding& seen) { return seen.cause == "cache-entry-missing"; }) > 0)
      entry.state = entry.findings.empty() ? State::ok : entry.state;
  }
  // A recording is for its owner's eyes.
  std::erase_if(cache.findings, [](const Finding& finding) { return is_run_id(file_name(finding.file)); });
}

void mark_building(Snapshot& cache) {
  const auto holders = lock_holders();
  for (Entry& entry : cache.entries) {
    const File* lock = is_keyed(entry.kind) ? entry.lock_file() : nullptr;
    if (!lock) continue;
    // A holder on another host is not in the kernel's table, but leaves its entry unfinished.
    if ((holders.contains(lock->status.inode) || entry.state != State::ok) && is_locked(cache.root, lock->path)) {
      entry.state = State::building;
      entry.findings.clear();
    }
  }
}

// Whoever holds such a lock keeps it open. Of a build that cannot be seen from here, only its age tells.
void mark_held_batons(Snapshot& cache) {
  constexpr auto longest_silent_build = std::chrono::hours(2);
  std::optional<Usage> usage;
  for (Entry& entry : cache.entries) {
    if (entry.kind != Kind::extension || !std::ranges::contains(entry.findings, "stale-lock", &Finding::cause))
      continue;
    if (!usage) usage = Usage::of(cache.root);
    const bool may_be_elsewhere = usage->may_have_unseen_job && now() - own_last_use(entry) < longest_silent_build;
    if (!usage->is_open(*entry.lock_file()) && !may_be_elsewhere) continue;
    entry.state = State::building;
    entry.findings.clear();
  }
}

void settle_triton_kernels(Snapshot& cache) {
  std::set<Kind> kinds;
  for (const Entry& entry : cache.entries) kinds.insert(entry.kind);
  const bool keeps_graphs_and_builds = kinds.contains(Kind::graph) && kinds.contains(Kind::triton_build);
  const bool has_unknown_links = !unreadable_paths(cache).empty();

  for (Entry& kernel : cache.entries) {
    if (kernel.kind != Kind::triton || kernel.state != State::unbuilt) continue;
    if (cache.is_partial || has_unknown_links ||
        std::ranges::any_of(kernel.uses, [&](EntryIndex build) { return cache[build].state != State::unbuilt; })) {
      kernel.state = State::ok;
      continue;
    }
    // PyTorch saves a graph only after all its kernels are built.
    const auto wrappers = cache.users(kernel, Kind::wrapper);
    const bool graph_was_lost =
        !wrappers.empty() && std::ranges::all_of(wrappers, [](const Entry* w) { return w->used_by.empty(); });
    const File* module = kernel.source_file();
    if (keeps_graphs_and_builds && graph_was_lost && module && module->status.modified + triton_patience < now()) {
      kernel.state = State::failed;
      kernel.findings.push_back({.cause = "compile-interrupted", .form = "no-triton-build", .file = module->path});
    }
  }
}

}  // namespace

Moment own_last_use(const Entry& entry) {
  const bool has_lock = entry.kind != Kind::other && entry.lock_file();
  Moment newest;
  for (const File& file : entry.files)
    newest = std::max({newest, file.status.modified, has_lock ? Moment() : file.status.accessed});
  return newest;
}

void spread_use(const Snapshot& cache, std::span<Moment> last_uses) {
  for (const EntryIndex index : cache.top_down()) {
    const Entry& entry = cache[index];
    const std::vector<EntryIndex>& sources = entry.kind == Kind::serving ? entry.uses : entry.used_by;
    for (const EntryIndex source : sources) last_uses[index] = std::max(last_uses[index], last_uses[source]);
    if (entry.unit) last_uses[index] = last_uses[*entry.unit];
  }
}

void settle_states(Snapshot& cache) {
  mark_partly_listed(cache);
  mark_building(cache);
  mark_held_batons(cache);
  settle_triton_kernels(cache);

  std::vector<Moment> last_uses(cache.entries.size());
  parallel_for_light(cache.entries.size(), [&](size_t index) {
    Entry& entry = cache.entries[index];
    for (const File& file : entry.files) entry.bytes += file.status.bytes;
    last_uses[index] = std::max(entry.last_used, own_last_use(entry));
  });
  spread_use(cache, last_uses);
  for (const auto [entry, last_use] : std::views::zip(cache.entries, last_uses)) entry.last_used = last_use;
}

}  // namespace kcache
