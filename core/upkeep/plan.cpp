#include "upkeep/plan.hpp"

#include <algorithm>

#include "cache/areas.hpp"
#include "cache/triton_folder.hpp"
#include "formats/key.hpp"
#include "formats/triton_build.hpp"
#include "upkeep/apply.hpp"
#include "upkeep/folder_count.hpp"
#include "upkeep/protection.hpp"

namespace kcache {
namespace {

// The files of one compile are written and read within moments of each other.
constexpr auto same_use = std::chrono::minutes(1);

constexpr size_t max_obstacles = 3;

// What the size limits measure.
struct Footprint {
  uint64_t bytes = 0;
  uint64_t files = 0;
  FolderCount folders;

  [[nodiscard]] uint64_t inodes() const { return files + folders.count(); }
  void remove(const File& file) {
    bytes -= file.status.bytes;
    --files;
    folders.remove(file);
  }
};

struct Limits {
  uint64_t bytes = UINT64_MAX;
  uint64_t inodes = UINT64_MAX;

  [[nodiscard]] bool hold(const Footprint& footprint) const {
    return footprint.bytes <= bytes && footprint.inodes() <= inodes;
  }
};

// Where what must stay leaves no room for even the latest compile, meeting a limit would empty the cache, and perhaps
// in vain. The limit then binds the rest alone.
uint64_t limit_to_aim_at(uint64_t limit, uint64_t staying, uint64_t with_latest_compile) {
  return with_latest_compile <= limit ? limit : limit + staying;
}

class Planner {
 public:
  Planner(const Snapshot& cache, const Usage& usage, const PrunePolicy* policy, Moment present)
      : cache_(cache),
        policy_(policy),
        protection_(cache, usage, policy, present),
        top_down_(cache.top_down()),
        steps_(cache.entries.size()),
        users_left_(cache.entries.size()),
        is_taken_(cache.entries.size()),
        is_outside_(cache.entries.size()) {
    for (EntryIndex index = 0; index < cache.entries.size(); ++index) {
      const Entry& entry = cache[index];
      steps_[index].entry = index;
      users_left_[index] = entry.used_by.size() + (entry.unit ? 1 : 0);
      is_outside_[index] = lies_outside(entry);
      if (is_outside_[index]) continue;
      left_.bytes += entry.bytes;
      left_.files += entry.files.size();
    }
    if (policy && policy->max_files && cache.root.is_folder()) left_.folders = FolderCount(cache.root, usage);
  }

  Plan evict(std::span<const EntryIndex> named) {
    std::vector<EntryIndex> order(named.begin(), named.end());
    std::ranges::sort(order, {}, [&](EntryIndex index) { return level_of(cache_[index].kind); });
    for (const EntryIndex index : order) {
      const Entry& entry = cache_[index];
      if (!is_removable(index))
        skip(index, is_precompiled_header(entry) ? SkipReason::in_use : SkipReason::unknown);
      else if (is_irreplaceable(entry))
        skip(index, SkipReason::in_use);
      else if (is_loaded_binary(entry))
        take_with_loaders(index);
      else
        take_with_orphans(index);
    }
    return finish(Plan::Purpose::evict);
  }

  Plan prune() {
    if (policy_->unused) take_unused();
    for (const EntryIndex index : top_down_) {
      const Entry& entry = cache_[index];
      const bool is_old = policy_->older_than && protection_.age(index) > *policy_->older_than;
      const bool is_precompiled = policy_->precompiled_headers && is_precompiled_header(entry);
      if ((is_old || is_precompiled) && users_left_[index] == 0) take(index);
      if (policy_->strip_ir && entry.kind == Kind::triton_build) strip(index);
    }

    const Limits limits{policy_->max_bytes.value_or(UINT64_MAX), policy_->max_files.value_or(UINT64_MAX)};
    if (left_.inodes() > limits.inodes) left_.folders.remove_empty_folders();
    std::vector<const File*> obstacles = limits.hold(left_) ? std::vector<const File*>() : shrink_to(limits);

    Plan plan = finish(Plan::Purpose::prune);
    plan.meets_limits = limits.hold(left_);
    if (!plan.meets_limits) plan.obstacles = std::move(obstacles);
    return plan;
  }

 private:
  [[nodiscard]] bool is_removable(EntryIndex index) const {
    const Entry& entry = cache_[index];
    const auto is_kept = [&](const File& file) { return always_stays(entry, file); };
    return entry.kind != Kind::other && !is_outside_[index] && !std::ranges::all_of(entry.files, is_kept);
  }

  [[nodiscard]] bool is_in_reach(EntryIndex index) const {
    const bool is_left_out = policy_ && policy_->only && !std::ranges::binary_search(*policy_->only, index);
    return is_removable(index) && !is_left_out;
  }

  // Unlike a kernel, a header is not written again by those that include it. And vLLM does not start when a graph that
  // its index names is gone.
  [[nodiscard]] bool is_irreplaceable(const Entry& entry) const {
    const bool is_in_unit = entry.unit && !is_taken_[*entry.unit];
    const bool is_never_made_again = entry.kind == Kind::header || is_loaded_binary(entry);
    if (is_never_made_again && protection_.unknown_users().may_use(entry)) return true;
    if (entry.kind == Kind::header) return users_left_[cache_.index_of(entry)] > (is_in_unit ? 1 : 0);
    return is_in_unit && is_pickled(entry.kind);
  }

  void skip(EntryIndex index, SkipReason reason) { skipped_.emplace(index, reason); }

  bool may_touch(EntryIndex index) {
    if (!is_in_reach(index)) return false;
    const auto reason = protection_.why_entry_stays(index);
    if (reason) skip(index, *reason);
    return !reason;
  }

  [[nodiscard]] bool is_planned(EntryIndex index, const File& file) const {
    return std::ranges::contains(steps_[index].removals, &file);
  }

  void add_removals(EntryIndex index, const std::function<bool(const File&)>& goes) {
    steps_[index].removals.reserve(cache_[index].files.size());
    for (const File& file : cache_[index].files) {
      if (always_stays(cache_[index], file) || !goes(file) || is_planned(index, file)) continue;
      steps_[index].removals.push_back(&file);
      left_.remove(file);
    }
  }

  bool take(EntryIndex index) {
    if (is_taken_[index] || !may_touch(index)) return false;
    const Entry& entry = cache_[index];
    const auto job_may_need = [&](const File& file) { return protection_.job_may_need(index, file); };
    const bool keeps_source = std::ranges::any_of(entry.files, job_may_need);
    add_removals(index, std::not_fn(job_may_need));
    Step& step = steps_[index];
    const size_t files_left = entry.files.size() - step.removals.size();
    step.is_whole = files_left == 0 || std::cmp_equal(files_left, std::ranges::count_if(entry.files, is_lock));
    step.strips_ir = false;
    if (keeps_source) skip(index, SkipReason::in_use);

    is_taken_[index] = true;
    for (const EntryIndex used : entry.uses) {
      if (!keeps_source || cache_[used].kind != Kind::header) --users_left_[used];
    }
    return true;
  }

  void take_with_orphans(EntryIndex index) {
    if (!take(index)) return;
    for (const EntryIndex used : cache_[index].uses) {
      const bool was_used_since = policy_ && protection_.last_use(used) > protection_.last_use(index) + same_use;
      if (users_left_[used] > 0 || was_used_since) continue;
      if (cache_[used].is_unreadable || protection_.unknown_users().may_use(cache_[used]))
        skip(used, SkipReason::unknown);
      else
        take_with_orphans(used);
    }
  }

  // A graph that hits does not write its GPU binary again, so the binary goes only if those graphs can.
  void take_with_loaders(EntryIndex binary) {
    std::vector<EntryIndex> loaders = cache_[binary].used_by;
    std::erase_if(loaders, [&](EntryIndex user) { return !cache_[user].loads_binaries || is_taken_[user]; });
    const auto must_stay = [&](EntryIndex user) { return is_irreplaceable(cache_[user]) || !may_touch(user); };
    if (!may_touch(binary)) return;
    if (std::ranges::any_of(loaders, must_stay)) return skip(binary, SkipReason::in_use);
    for (const EntryIndex loader : loaders) take_with_orphans(loader);
    take(binary);
  }

  // A timing table and a graph's bundle do not need what they name: the one has its times, and the other its own copy.
  void take_unused() {
    const auto is_taken = [&](const Entry* user) { return is_taken_[cache_.index_of(*user)]; };
    const auto launches = [&](EntryIndex user) { return cache_[user].kind != Kind::autotune; };
    for (const EntryIndex index : top_down_) {
      const Entry& entry = cache_[index];
      if (entry.unit) continue;  // Its wrapper may be inside an artifact.
      const bool is_unreached = is_kernel(entry.kind) && std::ranges::none_of(entry.used_by, launches);
      if (is_unreached && protection_.unknown_users().may_launch(entry))
        skip(index, SkipReason::unknown);
      else if (is_unreached || entry.kind == Kind::scratch)
        take(index);
      if (entry.kind != Kind::triton_build) continue;
      // A build with no kernel is that of a hand-written one, which no wrapper need reach.
      if (const auto kernels = cache_.users(entry, Kind::triton);
          !kernels.empty() && std::ranges::all_of(kernels, is_taken))
        take(index);
    }
  }

  void strip(EntryIndex index) {
    const auto is_later_ir = [](const File& file) { return triton_file_role(file.name()) == TritonFile::later_ir; };
    const Entry& build = cache_[index];
    if (is_taken_[index] || build.state != State::ok || std::ranges::none_of(build.files, is_later_ir)) return;
    if (!may_touch(index)) return;
    add_removals(index, is_later_ir);
    steps_[index].strips_ir = true;
  }

  // By index: the entries that no size limit can take, and all that they use.
  [[nodiscard]] std::vector<bool> held_entries() const {
    std::vector<bool> is_held(cache_.entries.size());
    for (const EntryIndex index : top_down_) {
      if (is_taken_[index]) continue;
      is_held[index] = is_held[index] || !is_in_reach(index) || protection_.is_newest_journal(index) ||
                       protection_.why_entry_stays(index).has_value();
      if (!is_held[index]) continue;
      for (const EntryIndex used : cache_[index].uses) is_held[used] = true;
    }
    return is_held;
  }

  // The most recently used graph or the like, with all that it uses.
  [[nodiscard]] std::vector<EntryIndex> latest_compile() const {
    const auto rank = [&](EntryIndex index) {
      const bool leads_to_kernels = !is_above(Kind::wrapper, cache_[index].kind) && !cache_[index].uses.empty();
      return std::pair(leads_to_kernels, protection_.last_use(index));
    };
    std::optional<EntryIndex> latest;
    for (const EntryIndex index : top_down_) {
      if (!is_per_model(cache_[index].kind) || is_taken_[index]) continue;
      if (!latest || rank(index) > rank(*latest)) latest = index;
    }
    return latest ? cache_.reached_from(std::array{*latest}) : std::vector<EntryIndex>();
  }

  // Takes the least recently used. Gives the largest files that it may not take.
  std::vector<const File*> shrink_to(const Limits& limits) {
    const std::vector<bool> is_held = held_entries();
    const std::vector<EntryIndex> latest = latest_compile();
    Footprint staying = left_;
    Footprint with_latest = left_;
    std::vector<const File*> obstacles;
    for (const EntryIndex index : top_down_) {
      if (is_outside_[index]) continue;
      const bool is_of_latest = std::ranges::binary_search(latest, index);
      for (const File& file : cache_[index].files) {
        if (is_planned(index, file)) continue;
        if (is_held[index] || always_stays(cache_[index], file) || protection_.job_may_need(index, file)) {
          if (file.status.bytes > 0) obstacles.push_back(&file);
          continue;
        }
        staying.remove(file);
        if (!is_of_latest) with_latest.remove(file);
      }
    }
    const Limits aim{limit_to_aim_at(limits.bytes, staying.bytes, with_latest.bytes),
                     limit_to_aim_at(limits.inodes, staying.inodes(), with_latest.inodes())};

    // An entry is as recent as its users, so in this order they come before it. Of a run's journal and what the run
    // used, the journal is worth less.
    std::vector<EntryIndex> oldest_first = top_down_;
    std::ranges::stable_sort(oldest_first, {}, [&](EntryIndex index) {
      return std::pair(protection_.last_use(index), cache_[index].kind != Kind::journal);
    });
    for (const EntryIndex index : oldest_first) {
      if (aim.hold(left_)) break;
      if (users_left_[index] == 0 && !protection_.is_newest_journal(index)) take_with_orphans(index);
    }

    // What still stands in the way of the limits is skipped for a reason, though the loop may have stopped short of it.
    for (const EntryIndex index : top_down_) {
      if (is_held[index] && users_left_[index] == 0 && !limits.hold(left_)) may_touch(index);
    }

    std::ranges::stable_sort(obstacles, std::greater(), [](const File* file) { return file->status.bytes; });
    obstacles.resize(std::min(obstacles.size(), max_obstacles));
    return obstacles;
  }

  Plan finish(Plan::Purpose purpose) {
    Plan plan{.purpose = purpose, .folders = left_.folders.emptied()};
    for (const EntryIndex index : top_down_) {
      if (!steps_[index].removals.empty()) plan.steps.push_back(std::move(steps_[index]));
    }
    for (const auto& [index, reason] : skipped_) plan.skipped.push_back({index, reason});
    return plan;
  }

  const Snapshot& cache_;
  const PrunePolicy* policy_;  // Null for an eviction.
  Protection protection_;
  std::vector<EntryIndex> top_down_;
  std::vector<Step> steps_;
  std::vector<size_t> users_left_;
  std::vector<bool> is_taken_;
  std::vector<bool> is_outside_;
  std::map<EntryIndex, SkipReason> skipped_;
  Footprint left_;  // What would stay.
};

}  // namespace

uint64_t Step::bytes() const {
  return std::ranges::fold_left(removals, uint64_t{0},
                                [](uint64_t sum, const File* file) { return sum + file->status.bytes; });
}

uint64_t Plan::freed_bytes() const {
  return std::ranges::fold_left(steps | std::views::transform(&Step::bytes), uint64_t{0}, std::plus());
}

std::optional<SkipReason> why_busy(const Entry& entry, const Usage& usage) {
  if (entry.state == State::building) return SkipReason::locked;
  const bool is_open =
      std::ranges::any_of(entry.files, [&](const File& file) { return usage.is_open(file) && !is_lock(file); });
  return is_open ? std::optional(SkipReason::in_use) : std::nullopt;
}

Plan plan_evict(const Snapshot& cache, std::span<const EntryIndex> named, const Usage& usage) {
  return Planner(cache, usage, nullptr, now()).evict(named);
}

Plan plan_prune(const Snapshot& cache, const PrunePolicy& policy, const Usage& usage, Moment present) {
  return Planner(cache, usage, &policy, present).prune();
}

Seconds cost_of(const Snapshot& cache, const Plan& plan) {
  std::set<const Entry*> timed;
  for (const Step& step : plan.steps) {
    const Entry& entry = cache[step.entry];
    if (!step.restorations.empty()) continue;
    if (entry.kind == Kind::graph) timed.insert(&entry);
    if (!is_kernel(entry.kind)) continue;
    bool has_graph = false;
    for (const Entry* wrapper : cache.users(entry, Kind::wrapper)) {
      timed.insert_range(cache.users(*wrapper, Kind::graph));
      has_graph |= !wrapper->used_by.empty();
    }
    if (!has_graph) timed.insert(&entry);
  }
  return std::ranges::fold_left(timed, Seconds(0), [](Seconds sum, const Entry* entry) {
    return sum + entry->compile_time.value_or(Seconds(0));
  });
}

bool looks_like_cache(const Snapshot& cache) {
  // A hex name alone proves nothing, and a nested cache is somebody's own: /tmp is full of both.
  const auto is_proof = [&](const Entry& entry) {
    const bool has_unmistakable_name =
        entry.key.size() == key_length || entry.key.starts_with("locks/") || entry.kind == Kind::journal;
    const bool has_sound_content = is_self_contained(entry.kind) || (is_keyed(entry.kind) && entry.state == State::ok);
    return lies_in_own_root(entry, cache.root.path().filename().native()) && entry.kind != Kind::other &&
           !lies_outside(entry) && (has_unmistakable_name || has_sound_content);
  };
  return cache.entries.empty() || cache.root.path().filename().native().starts_with("torchinductor_") ||
         std::ranges::any_of(cache.entries, is_proof);
}

void require_cache(const Snapshot& cache) {
  if (cache.is_partial) throw Error("only a part of the cache has been read");
  if (cache.root.is_only_read()) throw cache.root.refusal_to_change();
  if (!cache.root.is_folder()) return;

  if (looks_like_cache(cache)) return;
  throw Error::format("{} does not look like a cache of PyTorch or Triton, so nothing in it is changed",
                      cache.root.path().native());
}

}  // namespace kcache
