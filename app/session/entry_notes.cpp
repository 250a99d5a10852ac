#include "session/entry_notes.hpp"

#include "report/compile_pages.hpp"

namespace kcache::app {
namespace {

void note_kernel_times(EntryNotes& notes, const Snapshot& cache, const TracedCompile& compile) {
  const std::map<std::string, Seconds> times(std::from_range, compile.kernel_times);
  for (const std::string& key : compile.wrapper_keys) {
    const Entry* wrapper = entry_with_key(cache, key);
    if (!wrapper) continue;
    for (const EntryIndex index : wrapper->uses) {
      if (const auto time = times.find(cache[index].name); time != times.end())
        notes[cache[index].id].time = time->second;
    }
  }
}

}  // namespace

EntryNotes note_entries(const Snapshot& cache, const DiagnosedRun& diagnosed) {
  EntryNotes notes;
  if (!diagnosed.run) return notes;
  for (const EntryIndex index : touched_entries(cache, *diagnosed.run)) notes.try_emplace(cache[index].id);
  for (const ListedCompile& compile : diagnosed.compiles) {
    for (const TracedCompile* pass : {compile.traced, compile.backward}) {
      const Entry* graph = pass ? entry_of(cache, *pass) : nullptr;
      if (!graph) continue;
      std::string& remark = notes[graph->id].remark;
      if (remark.empty()) remark = fmt::format("{} {}", compile.id, compile_reason(compile).text);
      note_kernel_times(notes, cache, *pass);
    }
  }
  return notes;
}

}  // namespace kcache::app
