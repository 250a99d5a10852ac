#include "cache/states.hpp"

#include <algorithm>
#include <set>

#include "sys/lock.hpp"

namespace kcache {
namespace {

// Triton takes no lock, so only age tells a compile that died from one that is running.
constexpr auto triton_patience = std::chrono::minutes(10);

void mark_building(Snapshot& cache) {
  const auto holders = lock_holders();
  for (Entry& entry : cache.entries) {
    const File* lock = entry.kind < Kind::journal ? entry.lock_file() : nullptr;
    if (!lock) continue;
    // A holder on another host is not in the kernel's table, but leaves its entry unfinished.
    if ((holders.contains(lock->status.inode) || entry.state != State::ok) && is_locked(cache.root, lock->path)) {
      entry.state = State::building;
      entry.findings.clear();
    }
  }
}

void settle_triton_kernels(Snapshot& cache) {
  std::set<Kind> kinds;
  for (const Entry& entry : cache.entries) kinds.insert(entry.kind);
  const bool keeps_graphs_and_builds = kinds.contains(Kind::graph) && kinds.contains(Kind::triton_build);

  for (Entry& kernel : cache.entries) {
    if (kernel.kind != Kind::triton || kernel.state != State::unbuilt) continue;
    if (cache.is_partial ||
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

void settle_states(Snapshot& cache) {
  mark_building(cache);
  settle_triton_kernels(cache);
  for (const EntryIndex index : cache.top_down()) {
    Entry& entry = cache.entries[index];
    entry.last_used = own_last_use(entry);
    for (const EntryIndex user : entry.used_by) entry.last_used = std::max(entry.last_used, cache[user].last_used);
    if (entry.unit) entry.last_used = cache[*entry.unit].last_used;
    for (const EntryIndex member : entry.kind == Kind::serving ? std::span(entry.uses) : std::span<EntryIndex>())
      entry.last_used = std::max(entry.last_used, own_last_use(cache[member]));
  }
}

}  // namespace kcache
