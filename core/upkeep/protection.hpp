#pragma once

#include <set>

#include "cache/unknown.hpp"
#include "upkeep/plan.hpp"

namespace kcache {

// What a removal must leave alone, whatever it is asked for.
class Protection {
 public:
  // An eviction has no policy.
  Protection(const Snapshot& cache, const Usage& usage, const PrunePolicy* policy, Moment present);

  [[nodiscard]] Moment last_use(EntryIndex index) const { return last_uses_[index]; }
  [[nodiscard]] Seconds age(EntryIndex index) const;
  [[nodiscard]] const UnknownUsers& unknown_users() const { return unknown_users_; }

  // Why no file of an entry may go.
  [[nodiscard]] std::optional<SkipReason> why_entry_stays(EntryIndex index) const { return reasons_to_stay_[index]; }

  // Whether a file stays for a job's sake, when the rest of its entry goes.
  [[nodiscard]] bool job_may_need(EntryIndex index, const File& file) const;

  // The newest journal of each command outlasts a size limit.
  [[nodiscard]] bool is_newest_journal(EntryIndex index) const { return newest_journals_.contains(index); }

 private:
  [[nodiscard]] std::optional<SkipReason> find_reason_to_stay(EntryIndex index) const;
  [[nodiscard]] bool is_fresh_for_a_job(EntryIndex index) const;
  [[nodiscard]] std::optional<SkipReason> why_unit_stays(EntryIndex serving) const;
  [[nodiscard]] bool is_part_of_live_recording(const Entry& entry) const;

  const Snapshot& cache_;
  const Usage& usage_;
  const PrunePolicy* policy_;
  Moment present_;
  std::vector<Moment> last_uses_;
  UnknownUsers unknown_users_;
  std::set<EntryIndex> newest_journals_;
  std::vector<std::optional<SkipReason>> reasons_to_stay_;
};

}  // namespace kcache
