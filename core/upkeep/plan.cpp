#include "upkeep/plan.hpp"

#include <algorithm>
#include <set>

#include "cache/areas.hpp"
#include "formats/key.hpp"
#include "formats/triton_build.hpp"
#include "upkeep/apply.hpp"

namespace kcache {
namespace {

// PyTorch checks that a source exists, and opens it seconds later under no lock. Reading its graph warns us of that,
// but Linux by default renews an access time only once a day. So beside a running job, sources that are younger stay.
constexpr auto access_time_lag = std::chrono::hours(25);

// The files of one compile are written and read within moments of each other.
constexpr auto same_use = std::chrono::minutes(1);

bool is_source(const Entry& entry, const File& file) {
  return entry.kind >= Kind::wrapper && entry.kind != Kind::triton_build && &file == entry.source_file();
}

class Planner {
 public:
  Planner(const Snapshot& cache, const Usage& usage, Moment present)
      : cache_(cache),
        usage_(usage),
        present_(present),
        steps_(cache.entries.size()),
        users_left_(cache.entries.size()) {
    for (const Entry& entry : cache.entries) {
      steps_[cache.index_of(entry)].entry = cache.index_of(entry);
      users_left_[cache.index_of(entry)] = entry.used_by.size() + (entry.unit ? 1 : 0);
      bytes_ += entry.bytes;
      files_ += entry.files.size();
    }
  }

  Plan evict(std::span<const EntryIndex> named) {
    std::vector<EntryIndex> order(named.begin(), named.end());
    std::ranges::sort(order, {}, [&](EntryIndex index) { return cache_[index].kind; });
    for (const EntryIndex index : order) {
      if (!is_removable(cache_[index]))
        skip(index, SkipReason::unknown);
      else if (is_irreplaceable(cache_[index]))
        skip(index, SkipReason::in_use);
      else
        take_with_orphans(index);
    }
    return finish(Plan::Purpose::evict);
  }

  Plan prune(const PrunePolicy& policy) {
    policy_ = &policy;
    const std::vector<EntryIndex> top_down = cache_.top_down();
    if (policy.unused) take_unused(top_down);
    for (const EntryIndex index : top_down) {
      const Entry& entry = cache_[index];
      const bool is_old = policy.older_than && age(entry) > *policy.older_than;
      const bool is_precompiled = policy.precompiled_headers && is_precompiled_header(entry);
      if ((is_old || is_precompiled) && users_left_[index] == 0) take(index);
      if (policy.strip_ir && entry.kind == Kind::triton_build) strip(index);
    }

    // An entry is as recent as its users, so in this order they come before it.
    std::vector<EntryIndex> oldest_first = top_down;
    std::ranges::stable_sort(oldest_first, {}, [&](EntryIndex index) { return cache_[index].last_used; });
    for (const EntryIndex index : oldest_first) {
      if (is_within_limits()) break;
      if (cache_[index].kind == Kind::journal) continue;
      if (users_left_[index] == 0) take_with_orphans(index);
    }
    Plan plan = finish(Plan::Purpose::prune);
    plan.meets_limits = is_within_limits();
    return plan;
  }

 private:
  [[nodiscard]] Seconds age(const Entry& entry) const {
    return Seconds(unix_seconds(present_) - unix_seconds(entry.last_used));
  }
  [[nodiscard]] bool is_within_limits() const {
    return bytes_ <= policy_->max_bytes.value_or(bytes_) && files_ <= policy_->max_files.value_or(files_);
  }

  [[nodiscard]] static bool is_removable(const Entry& entry) {
    return entry.kind != Kind::other && !std::ranges::all_of(entry.files, is_lock);
  }

  // Unlike a kernel, a header is not written again by those that include it. And vLLM does not start when a graph that
  // its index names is gone.
  [[nodiscard]] bool is_irreplaceable(const Entry& entry) const {
    const bool is_in_unit = entry.unit && !taken_.contains(*entry.unit);
    if (entry.kind == Kind::header) return users_left_[cache_.index_of(entry)] > (is_in_unit ? 1 : 0);
    return is_in_unit && entry.kind <= Kind::graph;
  }

  // A hash directory goes whole or not at all.
  [[nodiscard]] std::optional<SkipReason> why_unit_stays(const Entry& serving) const {
    if (usage_.has_running_job && age(serving) < access_time_lag) return SkipReason::in_use;
    for (const EntryIndex member : serving.uses) {
      if (const auto reason = why_busy(cache_[member], usage_)) return reason;
    }
    return std::nullopt;
  }

  void skip(EntryIndex index, SkipReason reason) { skipped_.emplace(index, reason); }

  bool may_touch(EntryIndex index) {
    const Entry& entry = cache_[index];
    if (!is_removable(entry) || (policy_ && policy_->only && !std::ranges::binary_search(*policy_->only, index)))
      return false;
    auto reason = why_busy(entry, usage_);
    if (!reason && entry.kind == Kind::serving) reason = why_unit_stays(entry);
    if (!reason && policy_ && policy_->min_age > Seconds(0) && age(entry) < policy_->min_age)
      reason = SkipReason::recent;
    if (reason) skip(index, *reason);
    return !reason;
  }

  void add_removals(EntryIndex index, const std::function<bool(const File&)>& goes) {
    std::vector<const File*>& removals = steps_[index].removals;
    for (const File& file : cache_[index].files) {
      if (is_lock(file) || !goes(file) || std::ranges::contains(removals, &file)) continue;
      removals.push_back(&file);
      bytes_ -= file.status.bytes;
      --files_;
    }
  }

  bool take(EntryIndex index) {
    if (taken_.contains(index) || !may_touch(index)) return false;
    const Entry& entry = cache_[index];
    const bool keeps_source =
        usage_.has_running_job && age(entry) < access_time_lag &&
        std::ranges::any_of(entry.files, [&](const File& file) { return is_source(entry, file); });
    add_removals(index, [&](const File& file) { return !keeps_source || !is_source(entry, file); });
    steps_[index].is_whole = !keeps_source;
    if (keeps_source) skip(index, SkipReason::in_use);

    taken_.insert(index);
    for (const EntryIndex used : entry.uses) {
      if (!keeps_source || cache_[used].kind != Kind::header) --users_left_[used];
    }
    return true;
  }

  void take_with_orphans(EntryIndex index) {
    if (!take(index)) return;
    for (const EntryIndex used : cache_[index].uses) {
      const bool was_used_since = policy_ && cache_[used].last_used > cache_[index].last_used + same_use;
      if (users_left_[used] == 0 && !was_used_since) take_with_orphans(used);
    }
  }

  // A timing table and a graph's bundle do not need what they name: the one has its times, and the other its own copy.
  void take_unused(std::span<const EntryIndex> top_down) {
    const auto is_taken = [&](const Entry* user) { return taken_.contains(cache_.index_of(*user)); };
    for (const EntryIndex index : top_down) {
      const Entry& entry = cache_[index];
      if (entry.unit) continue;  // Its wrapper may be inside an artifact.
      if (entry.kind == Kind::scratch || (is_kernel(entry.kind) && cache_.users(entry, Kind::wrapper).empty()))
        take(index);
      if (entry.kind != Kind::triton_build) continue;
      // A build with no kernel is that of a hand-written one, which no wrapper need reach.
      if (const auto kernels = cache_.users(entry, Kind::triton);
          !kernels.empty() && std::ranges::all_of(kernels, is_taken))
        take(index);
    }
  }

  // The Triton that lists a build's files by name, and not by path, takes the build for absent when one is gone.
  [[nodiscard]] bool needs_every_file(const Entry& build) const {
    const auto group = std::ranges::find_if(build.files, is_marker);
    return group != build.files.end() && cache_.text_of(*group).contains("\"child_paths\": [");
  }

  void strip(EntryIndex index) {
    const auto is_later_ir = [](const File& file) { return triton_file_role(file.name()) == TritonFile::later_ir; };
    const Entry& build = cache_[index];
    if (build.state == State::ok && std::ranges::any_of(build.files, is_later_ir) && !needs_every_file(build) &&
        may_touch(index))
      add_removals(index, is_later_ir);
  }

  Plan finish(Plan::Purpose purpose) {
    Plan plan{.purpose = purpose};
    for (const EntryIndex index : cache_.top_down()) {
      if (!steps_[index].removals.empty()) plan.steps.push_back(std::move(steps_[index]));
    }
    for (const auto& [index, reason] : skipped_) plan.skipped.push_back({index, reason});
    return plan;
  }

  const Snapshot& cache_;
  const Usage& usage_;
  Moment present_;
  const PrunePolicy* policy_ = nullptr;
  std::vector<Step> steps_;
  std::vector<size_t> users_left_;
  std::set<EntryIndex> taken_;
  std::map<EntryIndex, SkipReason> skipped_;
  uint64_t bytes_ = 0;  // Of what would stay.
  uint64_t files_ = 0;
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
      std::ranges::any_of(entry.files, [&](const File& file) { return !is_lock(file) && usage.is_open(file); });
  return is_open ? std::optional(SkipReason::in_use) : std::nullopt;
}

Plan plan_evict(const Snapshot& cache, std::span<const EntryIndex> named, const Usage& usage) {
  return Planner(cache, usage, now()).evict(named);
}

Plan plan_prune(const Snapshot& cache, const PrunePolicy& policy, const Usage& usage, Moment present) {
  return Planner(cache, usage, present).prune(policy);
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

void require_cache(const Snapshot& cache) {
  if (cache.is_partial) throw Error("only a part of the cache has been read");
  if (cache.root.is_only_read()) throw cache.root.refusal_to_change();
  if (!cache.root.is_folder()) return;

  // A hex name alone proves nothing, and a nested cache is somebody's own: /tmp is full of both.
  const auto is_proof = [&](const Entry& entry) {
    const bool has_unmistakable_name =
        entry.key.size() == key_length || entry.key.starts_with("locks/") || entry.kind == Kind::journal;
    const bool has_sound_content = entry.kind < Kind::journal && entry.state == State::ok;
    return lies_in_own_root(entry, cache.root.path().filename().native()) && entry.kind != Kind::other &&
           (has_unmistakable_name || has_sound_content);
  };
  if (cache.entries.empty() || cache.root.path().filename().native().starts_with("torchinductor_") ||
      std::ranges::any_of(cache.entries, is_proof))
    return;
  throw Error::format("{} does not look like a cache of PyTorch or Triton, so nothing in it is changed",
                      cache.root.path().native());
}

}  // namespace kcache
