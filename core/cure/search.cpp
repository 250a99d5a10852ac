#include "cure/search.hpp"

#include <algorithm>
#include <ranges>
#include <set>

#include "cure/judge.hpp"
#include "cure/pace.hpp"
#include "findings/wording.hpp"
#include "runs/compile_time.hpp"

namespace kcache {
namespace {

using CureEnding = CureOutcome::Ending;
using ProgressTaker = std::function<void(const CureProgress&)>;

constexpr size_t runs_per_cause = 4;
constexpr size_t max_chain = 3;  // Of fixes that only work together.

// A run that is better than the current one, and the trials that led to it.
struct Candidate {
  Attempt attempt;
  std::vector<size_t> trials;
};

// A steady call that is slower weighs as much as a compile that is slower by the same factor, twice over.
double burden_of(const Attempt& attempt, const Attempt& before) {
  const double slowdown = std::max(slowdown_between(before.calls, attempt.calls).value_or(1), 1.0);
  return attempt.measurement.compile_time.count() * slowdown * slowdown;
}

bool hits_cache(const Attempt& warm) {
  const LookupCounts graphs = count_run(warm.rehearsal.run).graph;
  return warm.got_through() && graphs.hits > 0 && graphs.misses == 0;
}

class CureSearch {
 public:
  CureSearch(const CureRequest& request, const Monitor& monitor, const ProgressTaker& on_progress)
      : request_(request),
        monitor_(monitor),
        on_progress_(on_progress),
        bench_(request, monitor, [this](const Json&) { tell(); }) {}

  CureOutcome run() && {
    baseline_ = &bench_.run_baseline();
    if (baseline_->rehearsal.ending == Rehearsal::Ending::out_of_time)
      throw Error("the budget ended before the job's first run did. Give a larger --budget, or fewer --calls");
    current_ = *baseline_;
    if (!baseline_->got_through()) return conclude(CureEnding::job_failed);
    if (baseline_->calls.empty() || baseline_->measurement.compiles == 0) return conclude(CureEnding::nothing_observed);

    while (can_go_on()) {
      const auto next = std::ranges::find_if(current_.findings, [&](const Finding& it) { return is_open(it); });
      if (next == current_.findings.end()) break;
      cure(Finding(*next));
    }
    if (monitor_.stop.stop_requested()) return conclude(CureEnding::interrupted);
    return conclude(bench_.budget_left() == Seconds(0) ? CureEnding::out_of_budget : CureEnding::complete);
  }

 private:
  [[nodiscard]] bool can_go_on() const {
    return is_repeatable_ && !monitor_.stop.stop_requested() && bench_.budget_left() != Seconds(0);
  }

  [[nodiscard]] bool has_runs_for(size_t count) const { return can_go_on() && bench_.runs() + count <= last_run_; }

  [[nodiscard]] bool has_kept(std::string_view fix) const {
    return std::ranges::any_of(trials_, [&](const Trial& trial) { return trial.is_kept && trial.fix == fix; });
  }

  [[nodiscard]] bool is_worth_trying(const Fix& fix) const {
    const bool undoes = (fix.id == "compile-blocks" && has_kept("compile-whole")) ||
                        (fix.id == "compile-whole" && has_kept("compile-blocks"));
    return !fix.rewrites.empty() && !fix.changes_results && !undoes && !tried_patches_.contains(fix.whole_patch);
  }

  [[nodiscard]] bool is_open(const Finding& finding) const {
    return finding.severity == Severity::warning && !done_subjects_.contains(subject_of(finding)) &&
           std::ranges::any_of(finding.fixes, [&](const Fix& fix) { return is_worth_trying(fix); });
  }

  // Each fix is tried on the same program, and the best is kept.
  void cure(const Finding& finding) {
    done_subjects_.insert(subject_of(finding));
    last_run_ = bench_.runs() + runs_per_cause;
    std::optional<Candidate> best;
    for (const Fix& fix : finding.fixes) {
      if (!has_runs_for(1) || (best && leaves_nothing_to_gain(finding, *best))) break;
      if (!is_worth_trying(fix)) continue;
      std::optional<Candidate> other = try_chain(finding, finding, fix, 1);
      if (!other) continue;
      if (!best || burden_of(other->attempt, current_) < burden_of(best->attempt, current_)) best.swap(other);
      if (other) drop_as_outdone(*other);
    }
    if (best) current_ = std::move(best->attempt);
  }

  [[nodiscard]] bool leaves_nothing_to_gain(const Finding& finding, const Candidate& best) const {
    const Trial& trial = trials_[best.trials.back()];
    const bool has_price = trial.slowdown > 1.0 || best.attempt.measurement.compile_time > trial.before.compile_time;
    const bool has_rivals = is_one_of(finding.cause, {"instance-changed", "repeated-blocks", "shape-changed"});
    return !best.attempt.warning_on(subject_of(finding)) && !(has_price && has_rivals);
  }

  void drop_as_outdone(const Candidate& candidate) {
    for (const size_t index : candidate.trials) {
      trials_[index].is_kept = false;
      trials_[index].verdict = "outdone";
    }
  }

  // Tries the fix of `finding`. If that only brings another cause to light, it goes on with that one's.
  std::optional<Candidate> try_chain(const Finding& aim, const Finding& finding, const Fix& fix, size_t length) try {
    tried_patches_.insert(fix.whole_patch);
    Trial trial{finding.cause, subject_of(finding), finding.place, fix.id, fix.code, current_.measurement};
    announce(trial);
    Attempt attempt = bench_.run(fix);
    const Judgement judgement = judge(aim, attempt, trial);
    const size_t index = note_ending(std::move(trial), judgement);
    if (judgement.is_good) return Candidate{std::move(attempt), {index}};

    const bool has_uncovered = judgement.may_go_on && !attempt.warning_on(subject_of(finding));
    std::optional<Candidate> chain = has_uncovered && length < max_chain ? go_on(aim, attempt, length) : std::nullopt;
    if (!chain) return std::nullopt;
    trials_[index].is_kept = true;
    trials_[index].verdict = "uncovers";
    chain->trials.insert(chain->trials.begin(), index);
    return chain;
  } catch (const Error&) {
    if (!monitor_.stop.stop_requested()) throw;
    return std::nullopt;
  }

  std::optional<Candidate> go_on(const Finding& aim, const Attempt& attempt, size_t length) {
    const auto is_new = [&](const Finding& it) { return is_open(it) && !current_.warning_on(subject_of(it)); };
    const auto next = std::ranges::find_if(attempt.findings, is_new);
    if (next == attempt.findings.end()) return std::nullopt;
    const auto is_way_on = [&](const Fix& fix) { return is_worth_trying(fix) && fix.id != "compile-whole"; };
    const auto fix = std::ranges::find_if(next->fixes, is_way_on);
    if (fix == next->fixes.end() || !can_go_on()) return std::nullopt;
    ++last_run_;  // It is another cause.
    return try_chain(aim, *next, *fix, length + 1);
  }

  Judgement judge(const Finding& aim, Attempt& attempt, Trial& trial) {
    if (attempt.got_through()) trial.after = attempt.measurement;
    if (std::optional<Judgement> obstacle = judge_ending(*baseline_, attempt)) return *std::move(obstacle);
    if (std::optional<Judgement> obstacle = judge_results(attempt, trial)) return *std::move(obstacle);

    Judgement judgement = judge_gain(aim, current_, attempt);
    if (judgement.is_close && has_runs_for(current_.is_repeated ? 1 : 2)) {
      bench_.repeat(current_);
      if (current_.is_repeated) bench_.repeat(attempt);
      judgement = judge_gain(aim, current_, attempt);
    }
    if (judgement.is_good && is_about_cache(aim)) {
      const Attempt warm = bench_.run_warm(attempt);
      trial.warm_time = warm.measurement.compile_time;
      if (!hits_cache(warm)) judgement = {"no-cure"};
    }
    trial.before = current_.measurement;
    trial.after = attempt.measurement;
    trial.slowdown = change_in_pace(current_, attempt);
    return judgement;
  }

  std::optional<Judgement> judge_results(const Attempt& attempt, Trial& trial) {
    using enum ResultCheck::Outcome;
    const auto [outcome, difference] = bench_.check_results(attempt);
    if (outcome == out_of_time) return Judgement{"out-of-time"};
    is_repeatable_ = outcome != not_repeatable;
    if (!is_repeatable_) return Judgement{"not-repeatable", difference};
    trial.has_same_results = outcome != differs;
    trial.draws_other_numbers = outcome == same_but_for_random;
    return outcome == differs ? std::optional(Judgement{"results-differ", difference}) : std::nullopt;
  }

  // Only while no job runs, since `tell` is called from the thread that watches one.
  void announce(const Trial& trial) {
    const auto open = std::ranges::count_if(current_.findings, [&](const Finding& it) { return is_open(it); });
    running_ = trial;
    expected_end_ = Seconds(now() - start_) + current_.rehearsal.wall_time * static_cast<double>(open + 1);
  }

  size_t note_ending(Trial trial, const Judgement& judgement) {
    trial.is_kept = judgement.is_good;
    trial.verdict = judgement.verdict;
    trial.detail = judgement.detail;
    trials_.push_back(std::move(trial));
    return trials_.size() - 1;
  }

  void tell() const {
    CureProgress progress{trials_, running_, now() - start_, bench_.budget_left()};
    if (expected_end_ > progress.elapsed) {
      const Seconds estimate = expected_end_ - progress.elapsed;
      progress.left = std::min(estimate, progress.left.value_or(estimate));
    }
    on_progress_(progress);
  }

  // Their patches were dropped, or have not proved themselves.
  [[nodiscard]] std::vector<Finding> findings_left() const {
    std::vector<Finding> findings = current_.findings;
    if (!current_.got_through()) return findings;
    for (Finding& finding : findings) {
      std::erase_if(finding.fixes, [](const Fix& fix) { return !fix.rewrites.empty(); });
    }
    return findings;
  }

  [[nodiscard]] CureOutcome conclude(CureEnding ending) const {
    const bool has_patch = !current_.patch.empty();
    CureOutcome outcome{.ending = ending,
                        .cure = {.baseline = trials_.empty() ? baseline_->measurement : trials_.front().before,
                                 .slowdown = has_patch ? change_in_pace(*baseline_, current_) : std::nullopt,
                                 .trials = trials_,
                                 .patch = current_.patch},
                        .findings = findings_left(),
                        .was_stopped = baseline_->rehearsal.ending != Rehearsal::Ending::finished};
    outcome.cure.result = has_patch ? current_.measurement : outcome.cure.baseline;
    for (const auto& calls : baseline_->calls | std::views::values)
      outcome.calls = std::max(outcome.calls, calls.size());
    if (ending == CureEnding::interrupted || ending == CureEnding::nothing_observed) return outcome;

    const Result<> kept = keep_recording(baseline_->rehearsal, request_.root, cure_record_line(outcome.cure));
    if (kept)
      outcome.run = baseline_->rehearsal.run.id;
    else
      outcome.why_not_kept = kept.error().what();
    return outcome;
  }

  const CureRequest& request_;
  const Monitor& monitor_;
  const ProgressTaker& on_progress_;
  Moment start_ = now();
  TrialBench bench_;

  const Attempt* baseline_ = nullptr;
  Attempt current_;  // With all that was kept.
  std::vector<Trial> trials_;
  std::set<std::string> done_subjects_;
  std::set<std::string> tried_patches_;
  size_t last_run_ = 0;  // That the cause in hand may use.
  bool is_repeatable_ = true;

  std::optional<Trial> running_;
  Seconds expected_end_{};
};

}  // namespace

CureOutcome cure_job(const CureRequest& request, const Monitor& monitor, const ProgressTaker& on_progress) {
  return CureSearch(request, monitor, on_progress).run();
}

}  // namespace kcache
