#include "cache/recorded.hpp"

#include <algorithm>
#include <unordered_map>

#include "cache/states.hpp"
#include "formats/diagnostics.hpp"
#include "formats/key.hpp"
#include "formats/trace.hpp"
#include "sys/lock.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

struct Latest {
  EntryIndex journal = 0;
  const CompileRecord* record = nullptr;
};

void apply(Entry& entry, const Latest& latest) {
  const CompileRecord& record = *latest.record;
  entry.journal = latest.journal;
  if (!record.source_name.empty()) entry.name = record.source_name;
  if (record.ok()) {
    entry.compile_time = record.wall_time;
    return;
  }
  // A failure says nothing of an output that is there, nor of a source that PyTorch wrote again since.
  const File* source = entry.source_file();
  const bool lacks_output =
      entry.kind == Kind::triton ? entry.uses.empty() : entry.state == State::unbuilt || entry.state == State::failed;
  if (entry.is_unreadable) return;
  if (!lacks_output || !source || source->status.modified > record.started + std::chrono::seconds(2)) return;
  entry.state = State::failed;
  entry.findings = {compile_finding(record.output, "the compiler " + record.ending)};
  entry.findings.front().file = source->path;
  if (!record.source_name.empty()) entry.findings.front().arguments["own_source"] = record.source_name;
}

Moment last_written(const Entry& journal) {
  Moment newest;
  for (const File& file : journal.files) newest = std::max(newest, file.status.modified);
  return newest;
}

// When a run last used each key.
class KeyUses {
 public:
  void add(const std::string& key, Moment moment) { moments_[key] = std::max(moments_[key], moment); }
  void add(const Strings& keys, Moment moment) {
    for (const std::string& key : keys) add(key, moment);
  }

  [[nodiscard]] Moment of(const Entry& entry) const {
    const auto found = moments_.find(entry.key);
    return found == moments_.end() || !is_keyed(entry.kind) ? Moment() : found->second;
  }

 private:
  std::unordered_map<std::string_view, Moment> moments_;
};

bool journal_tells_all_use(const Snapshot& cache, const Entry& recording) {
  const File* file = recording.file_ending(".jsonl");
  const Journal journal = Journal::read(file ? cache.text_of(*file) : "");
  const auto is_graph = [](const std::string& key) { return is_key(key, 'f') || is_key(key, 'a'); };
  return journal.end && std::ranges::any_of(journal.used_keys, is_graph);
}

Strings keys_in_traces(const Snapshot& cache, const Entry& recording) {
  Strings keys;
  for (const File& file : recording.files) {
    if (!file.name().contains(".log")) continue;
    const Trace trace = Trace::read(cache.path_of(file)).value_or(Trace());
    for (const TracedCompile& compile : trace.compiles) {
      keys.append_range(compile.wrapper_keys);
      for (const CacheLookup& lookup : compile.lookups) keys.push_back(lookup.key);
    }
  }
  return keys;
}

}  // namespace

std::vector<CompileRecord> last_compile_of_each_key(std::vector<CompileRecord> records) {
  std::ranges::stable_sort(records, {}, &CompileRecord::started);
  std::map<std::string, CompileRecord> by_key;
  for (CompileRecord& record : records) {
    CompileRecord& last = by_key[record.entry];
    record.wall_time += last.wall_time;
    record.argv = Strings();
    if (record.ok()) std::string().swap(record.output);
    last = std::move(record);
  }
  return {std::from_range, by_key | std::views::values | std::views::as_rvalue};
}

void apply_journals(Drafts& drafts) {
  if (std::ranges::none_of(drafts, [](const Draft& draft) { return draft.entry.kind == Kind::journal; })) return;
  std::unordered_map<std::string_view, Latest> by_key;
  KeyUses uses;
  for (EntryIndex index = 0; index < drafts.size(); ++index) {
    if (drafts[index].entry.kind != Kind::journal) continue;
    const Moment written = last_written(drafts[index].entry);
    uses.add(drafts[index].keys_of_run, written);
    for (const CompileRecord& record : drafts[index].compiles) {
      uses.add(record.entry, written);
      Latest& latest = by_key[record.entry];
      if (!latest.record || latest.record->started <= record.started) latest = {index, &record};
    }
  }
  for (Draft& draft : drafts) {
    draft.entry.last_used = uses.of(draft.entry);
    const auto latest = by_key.find(draft.entry.key);
    if (latest != by_key.end() && (is_kernel(draft.entry.kind) || draft.entry.kind == Kind::probe))
      apply(draft.entry, latest->second);
  }
}

std::vector<Moment> last_uses_with_traces(const Snapshot& cache, Moment since) {
  std::vector<Moment> last_uses(std::from_range, cache.entries | std::views::transform(&Entry::last_used));
  std::vector<const Entry*> recordings;
  for (const Entry& entry : cache.entries) {
    if (is_recording(entry) && last_written(entry) >= since) recordings.push_back(&entry);
  }
  if (recordings.empty()) return last_uses;

  std::vector<Strings> keys(recordings.size());
  parallel_for(recordings.size(), usable_cores(), {}, [&](size_t i) {
    if (!journal_tells_all_use(cache, *recordings[i])) keys[i] = keys_in_traces(cache, *recordings[i]);
  });
  KeyUses uses;
  for (size_t i = 0; i < recordings.size(); ++i) uses.add(keys[i], last_written(*recordings[i]));
  for (const auto [entry, last_use] : std::views::zip(cache.entries, last_uses))
    last_use = std::max(last_use, uses.of(entry));
  spread_use(cache, last_uses);
  return last_uses;
}

bool is_live_recording(const Snapshot& cache, const Entry& journal) {
  return journal.kind == Kind::journal &&
         std::ranges::any_of(journal.files, [&](const File& file) { return is_locked(cache.root, file.path); });
}

}  // namespace kcache
