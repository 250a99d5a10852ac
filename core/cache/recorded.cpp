#include "cache/recorded.hpp"

#include <algorithm>
#include <unordered_map>

#include "formats/diagnostics.hpp"

namespace kcache {
namespace {

struct Latest {
  EntryIndex journal = 0;
  const CompileRecord* record = nullptr;
  Seconds time{};  // Of all its steps in that journal.
};

void apply(Entry& entry, const Latest& latest) {
  const CompileRecord& record = *latest.record;
  entry.journal = latest.journal;
  if (!record.source_name.empty()) entry.name = record.source_name;
  if (record.ok()) {
    entry.compile_time = latest.time;
    return;
  }
  // A failure says nothing of an output that is there, nor of a source that PyTorch wrote again since.
  const File* source = entry.source_file();
  const bool lacks_output =
      entry.kind == Kind::triton ? entry.uses.empty() : entry.state == State::unbuilt || entry.state == State::failed;
  if (!lacks_output || !source || source->status.modified > record.started + std::chrono::seconds(2)) return;
  entry.state = State::failed;
  entry.findings = {compile_finding(record.output, "the compiler " + record.ending)};
  entry.findings.front().file = source->path;
  if (!record.source_name.empty()) entry.findings.front().arguments["own_source"] = record.source_name;
}

}  // namespace

void apply_journals(Drafts& drafts) {
  std::unordered_map<std::string_view, Latest> by_key;
  for (EntryIndex index = 0; index < drafts.size(); ++index) {
    for (const CompileRecord& record : drafts[index].compiles) {
      Latest& latest = by_key[record.entry];
      if (latest.record && latest.record->started > record.started) continue;
      latest = {index, &record,
                record.wall_time + (latest.record && latest.journal == index ? latest.time : Seconds(0))};
    }
  }
  for (Draft& draft : drafts) {
    const auto latest = by_key.find(draft.entry.key);
    if (latest != by_key.end() && (is_kernel(draft.entry.kind) || draft.entry.kind == Kind::probe))
      apply(draft.entry, latest->second);
  }
}

}  // namespace kcache
