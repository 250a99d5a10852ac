#include "upkeep/protection.hpp"

#include <algorithm>

#include "cache/recorded.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

// PyTorch checks that a source exists, and opens it seconds later under no lock. Reading its graph warns us of that,
// but Linux by default renews an access time only once a day. So beside a running job, sources that are younger stay.
constexpr auto access_time_lag = std::chrono::hours(25);

// No use before this can change the plan. A size limit goes by the order of all uses.
Moment earliest_use_that_matters(const Snapshot& cache, const Usage& usage, const PrunePolicy* policy, Moment present) {
  Seconds span = usage.may_have_job() ? Seconds(access_time_lag) : Seconds(0);
  if (policy) {
    uint64_t bytes = 0;
    for (const Entry& entry : cache.entries) bytes += entry.bytes;
    if (policy->max_files || bytes > policy->max_bytes.value_or(bytes)) return Moment::min();
    span = std::max({span, policy->min_age, policy->older_than.value_or(Seconds(0))});
  }
  return moment_at(std::max(Seconds(0), Seconds(unix_seconds(present)) - span));
}

std::set<EntryIndex> newest_journal_of_each_command(const Snapshot& cache) {
  // An id starts with the second at which its run did.
  const auto start = [](const Entry* journal) {
    return std::pair(journal->key.substr(0, journal->key.rfind('-')), journal->files.front().status.modified);
  };
  std::map<std::string, const Entry*> by_command;
  for (const Entry& entry : cache.entries) {
    if (entry.kind != Kind::journal) continue;
    const Entry*& newest = by_command[is_recording(entry) ? entry.name + " " + entry.variant : entry.name];
    if (!newest || start(&entry) >= start(newest)) newest = &entry;
  }
  std::set<EntryIndex> journals;
  for (const Entry* journal : by_command | std::views::values) journals.insert(cache.index_of(*journal));
  return journals;
}

}  // namespace

Protection::Protection(const Snapshot& cache, const Usage& usage, const PrunePolicy* policy, Moment present)
    : cache_(cache),
      usage_(usage),
      policy_(policy),
      present_(present),
      last_uses_(last_uses_with_traces(cache, earliest_use_that_matters(cache, usage, policy, present))),
      unknown_users_(cache),
      newest_journals_(newest_journal_of_each_command(cache)),
      reasons_to_stay_(cache.entries.size()) {
  parallel_for_light(cache.entries.size(),
                     [&](size_t i) { reasons_to_stay_[i] = find_reason_to_stay(static_cast<EntryIndex>(i)); });
}

Seconds Protection::age(EntryIndex index) const {
  return Seconds(unix_seconds(present_) - unix_seconds(last_uses_[index]));
}

bool Protection::is_fresh_for_a_job(EntryIndex index) const {
  return usage_.may_have_job() && age(index) < access_time_lag;
}

std::optional<SkipReason> Protection::find_reason_to_stay(EntryIndex index) const {
  const Entry& entry = cache_[index];
  if (const auto reason = why_busy(entry, usage_)) return reason;
  if (is_part_of_live_recording(entry)) return SkipReason::locked;
  if (const auto reason = entry.kind == Kind::serving ? why_unit_stays(index) : std::nullopt) return reason;
  if (!policy_) return std::nullopt;

  if (entry.is_unreadable || unknown_users_.may_use(entry)) return SkipReason::unknown;
  if (policy_->min_age > Seconds(0) && age(index) < policy_->min_age) return SkipReason::recent;
  // A job that is seen keeps the libraries that it has mapped. On another host, losing one would kill it.
  if (usage_.may_have_unseen_job && is_fresh_for_a_job(index) && entry.file_ending(".so")) return SkipReason::in_use;
  return std::nullopt;
}

// A hash directory goes whole or not at all.
std::optional<SkipReason> Protection::why_unit_stays(EntryIndex serving) const {
  if (is_fresh_for_a_job(serving)) return SkipReason::in_use;
  for (const EntryIndex member : cache_[serving].uses) {
    if (const auto reason = why_busy(cache_[member], usage_)) return reason;
    if (policy_ && cache_[member].is_unreadable) return SkipReason::unknown;
  }
  return std::nullopt;
}

bool Protection::is_part_of_live_recording(const Entry& entry) const {
  if (entry.kind != Kind::scratch) return is_live_recording(cache_, entry);
  const Entry* journal = cache_.find(file_name(parent_path(entry.files.front().path)));
  return journal != nullptr && is_live_recording(cache_, *journal);
}

bool Protection::job_may_need(EntryIndex index, const File& file) const {
  const Entry& entry = cache_[index];
  if (!usage_.may_have_job() || is_precompiled_header(entry)) return false;
  // A job writes its prefix header once, however long it runs.
  if (entry.kind == Kind::header) return true;
  const bool has_source =
      !is_above(entry.kind, Kind::wrapper) && entry.kind != Kind::triton_build && !is_self_contained(entry.kind);
  const bool is_opened_late = (has_source && &file == entry.source_file()) || is_loaded_binary(entry);
  return is_opened_late && is_fresh_for_a_job(index);
}

}  // namespace kcache
