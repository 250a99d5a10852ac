#include "runs/run_diff.hpp"

#include <algorithm>
#include <ranges>

#include "runs/recordings.hpp"
#include "runs/run_setup.hpp"

namespace kcache {
namespace {

using ChangeSort = RunChange::Sort;
using RunChanges = std::vector<RunChange>;
using FileLines = std::map<int, Frame>;

// The lines of a function that lie between two that both runs have.
struct Hunk {
  std::vector<Frame> removed;
  std::vector<Frame> added;
};
using Hunks = std::map<std::pair<std::string, size_t>, Hunk>;  // By function, and by how many such lines precede it.

// Lines are known by their text, since an edit above them changes their numbers.
void add_own_lines(const FileLines& lines, const FileLines& others, std::vector<Frame> Hunk::* side, Hunks& hunks) {
  std::multiset<std::pair<std::string_view, std::string_view>> unmatched;
  for (const Frame& frame : others | std::views::values) unmatched.emplace(frame.function, frame.code);
  std::vector<const Frame*> moved;
  for (const auto& [number, frame] : lines) {  // Of lines with one text, those that kept their place are matched first.
    const auto same = others.find(number);
    if (same != others.end() && same->second.code == frame.code && same->second.function == frame.function)
      unmatched.erase(unmatched.find({frame.function, frame.code}));
    else
      moved.push_back(&frame);
  }

  std::map<std::string, size_t> shared_lines;
  for (const Frame& frame : lines | std::views::values) {
    const bool is_in_place = !std::ranges::contains(moved, &frame);
    if (is_in_place || unmatched.extract({frame.function, frame.code}))
      ++shared_lines[frame.function];
    else
      (hunks[{frame.function, shared_lines[frame.function]}].*side).push_back(frame);
  }
}

std::optional<std::string> code_of(std::span<const Frame> lines) {
  if (lines.empty()) return std::nullopt;
  return join(Strings(std::from_range, lines | std::views::transform(&Frame::code)), "\n");
}

// The same file may lie elsewhere in another checkout or environment. Empty when none has its name.
std::string namesake_of(const std::string& file, const RunSetup& setup) {
  std::string best;
  size_t best_length = file_name(file).size();
  for (const std::string& other : setup.lines | std::views::keys) {
    if (other == file) return other;
    const auto backwards = file | std::views::reverse;
    const auto shared =
        static_cast<size_t>(std::ranges::mismatch(backwards, other | std::views::reverse).in1 - backwards.begin());
    if (file_name(other) != file_name(file) || (shared <= best_length && !best.empty())) continue;
    best = other;
    best_length = shared;
  }
  return best;
}

void add_file_changes(const FileLines& before, const FileLines& after, RunChanges& changes) {
  Hunks hunks;
  add_own_lines(before, after, &Hunk::removed, hunks);
  add_own_lines(after, before, &Hunk::added, hunks);
  for (const Hunk& hunk : hunks | std::views::values) {
    const Frame& place = (hunk.added.empty() ? hunk.removed : hunk.added).front();
    changes.push_back({ChangeSort::source, place.short_place(), code_of(hunk.removed), code_of(hunk.added), place});
  }
}

RunChanges source_changes(const RunSetup& before, const RunSetup& after) {
  RunChanges changes;
  std::set<std::string> matched;
  for (const auto& [file, lines] : after.lines) {
    const std::string earlier = namesake_of(file, before);
    const bool is_pair = !earlier.empty() && namesake_of(earlier, after) == file;
    add_file_changes(is_pair ? before.lines.at(earlier) : FileLines(), lines, changes);
    if (is_pair) matched.insert(earlier);
  }
  for (const auto& [file, lines] : before.lines) {
    if (!matched.contains(file)) add_file_changes(lines, {}, changes);
  }
  std::erase_if(changes, [&](const RunChange& change) {
    return (!change.after && !after.has_ended_well) || (!change.before && !before.has_ended_well);
  });
  // The user's edits come first. A line that only one run traced may just lie on another branch.
  std::ranges::sort(changes, {}, [](const RunChange& change) {
    return std::tuple(owner_of(change.place.file), !change.before || !change.after, change.place.file,
                      change.place.line);
  });
  return changes;
}

// A value that came from a configuration or from the data shows only in what an unchanged line computes.
void add_first_other_operation(const RunSetup& before, const RunSetup& after, RunChanges& changes) {
  const auto [earlier, later] =
      std::ranges::mismatch(before.operations, after.operations, {}, &TracedOperation::text, &TracedOperation::text);
  if (earlier == before.operations.end() || later == after.operations.end()) return;
  changes.push_back({ChangeSort::source, later->line.short_place(), earlier->text, later->text, later->line});
}

// What only one of the runs states is unknown, and no change.
void add_stated_changes(ChangeSort sort, const Values& before, const Values& after, RunChanges& changes) {
  for (const auto& [name, value] : after) {
    const auto earlier = before.find(name);
    if (earlier != before.end() && earlier->second != value && !std::ranges::contains(changes, name, &RunChange::name))
      changes.push_back({sort, name, earlier->second, value});
  }
}

void add_option_changes(const RunSetup::OptionsByFunction& before, const RunSetup::OptionsByFunction& after,
                        RunChanges& changes) {
  bool have_one_function = false;
  for (const auto& [function, options] : after) {
    if (!before.contains(function)) continue;
    have_one_function = true;
    add_stated_changes(ChangeSort::option, before.at(function), options, changes);
  }
  if (!have_one_function && !before.empty() && !after.empty())
    add_stated_changes(ChangeSort::option, before.begin()->second, after.begin()->second, changes);
}

void add_variable_changes(const Values& before, const Values& after, RunChanges& changes) {
  std::map<std::string, RunChange> by_name;
  for (const auto& [name, value] : before) by_name[name].before = value;
  for (const auto& [name, value] : after) by_name[name].after = value;
  for (const auto& [name, change] : by_name) {
    if (change.before != change.after) changes.push_back({ChangeSort::variable, name, change.before, change.after});
  }
}

void compare_setups(RunDiff& diff) {
  const RunSetup before = RunSetup::of(*diff.before);
  const RunSetup after = RunSetup::of(*diff.after);
  RunChanges& changes = diff.changes;

  if (before.lines.empty() || after.lines.empty())
    diff.unknown.emplace_back("source");
  else
    changes = source_changes(before, after);

  add_option_changes(before.in_keys, after.in_keys, changes);
  add_option_changes(before.configured, after.configured, changes);
  const auto has_options = [](const RunSetup& setup) {
    return !setup.in_keys.empty() || (!setup.configured.empty() && !setup.configured.begin()->second.empty());
  };
  if (!has_options(before) || !has_options(after)) diff.unknown.emplace_back("options");
  if (diff.before->journal && diff.after->journal && diff.before->title() != diff.after->title())
    changes.push_back({ChangeSort::option, "command", diff.before->title(), diff.after->title()});

  if (before.variables && after.variables)
    add_variable_changes(*before.variables, *after.variables, changes);
  else if (before.variables_at_start && after.variables_at_start)
    add_variable_changes(*before.variables_at_start, *after.variables_at_start, changes);
  else
    diff.unknown.append_range(Strings{"variables", "host"});

  add_stated_changes(ChangeSort::version, before.versions, after.versions, changes);
  if (diff.before->journal && diff.after->journal) {
    const std::string& earlier = diff.before->journal->commit;
    const std::string& later = diff.after->journal->commit;
    if (!earlier.empty() && !later.empty() && earlier != later)
      changes.push_back({ChangeSort::version, "commit", earlier, later});
  }
  add_stated_changes(ChangeSort::host, before.machine, after.machine, changes);
  if (changes.empty()) add_first_other_operation(before, after, changes);
}

std::string id_of_run_before(const std::vector<RecordedJob>& jobs, const Run& run) {
  const auto has_command = [&](const Recording& node) {
    return run.journal && node.outline.command == run.journal->command;
  };
  // `python train.py` in another folder may well be another program, so it serves only when there is no other.
  std::string from_elsewhere;
  for (const RecordedJob& job : jobs | std::views::reverse) {
    if (job.front().outline.started >= run.started || !std::ranges::any_of(job, has_command)) continue;
    if (run.journal && job.front().outline.folder == run.journal->folder) return job.front().entry->id;
    if (from_elsewhere.empty()) from_elsewhere = job.front().entry->id;
  }
  if (!from_elsewhere.empty()) return from_elsewhere;
  throw Error::format("no run before {} has its command; name two runs of `kcache runs`", run.id);
}

}  // namespace

RunPtr load_named_run(const Snapshot& cache, const RunChoice& choice, const std::string& word, KeyPartPool* pool) {
  std::error_code ignored;
  const std::vector<RecordedJob> jobs = recorded_jobs(cache);
  const bool is_path = !find_job(jobs, word) && word != "last" && fs::exists(word, ignored);
  return load_run(cache, is_path ? RunChoice{.trace = word} : RunChoice{choice.trace, word}, pool);
}

std::optional<std::string> last_good_run(const Snapshot& cache, const Run& run) {
  if (!run.journal) return std::nullopt;
  const std::vector<RecordedJob> jobs = recorded_jobs(cache);
  for (const RecordedJob& job : jobs | std::views::reverse) {
    const Journal& outline = job.front().outline;
    const bool is_same_job = outline.command == run.journal->command && outline.folder == run.journal->folder;
    if (!is_same_job || is_rehearsal(job) || outline.started >= run.started) continue;
    const std::optional<Journal::End> end = end_of(job);
    if (end && end->exit_status == 0) return job.front().entry->id;
  }
  return std::nullopt;
}

RunDiff compare_runs(const Snapshot& cache, const RunChoice& choice, const Strings& named) {
  KeyPartPool pool;
  std::vector<RecordedJob> jobs = recorded_jobs(cache);
  if (named.empty()) std::erase_if(jobs, is_rehearsal);
  const auto load = [&](const std::string& word) { return load_named_run(cache, choice, word, &pool); };
  if (std::ranges::contains(named, "")) throw Error("the name of a run is empty");

  RunDiff diff;
  diff.after =
      named.size() == 2
          ? load(named.back())
          : load_run(cache, choice.empty() ? RunChoice{.id = "last", .skips_rehearsals = true} : choice, &pool);
  if (!named.empty()) diff.before = load(named.front());
  const bool is_itself = named.size() == 1 && diff.before->journal && diff.before->id == diff.after->id;
  if (!diff.before || is_itself) diff.before = load(id_of_run_before(jobs, *diff.after));
  compare_setups(diff);
  return diff;
}

}  // namespace kcache
