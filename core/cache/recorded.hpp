#pragma once

#include <vector>

#include "cache/draft.hpp"
#include "cache/snapshot.hpp"

namespace kcache {

// All that a scan keeps of a journal's compiles, since it holds every journal at once. Each has the time of all the
// steps for its key, no command, and an output only if it failed.
[[nodiscard]] std::vector<CompileRecord> last_compile_of_each_key(std::vector<CompileRecord> records);

// Gives each entry that kcache compiled what the latest journal says of it: the time, the user's name for it, the
// error. What a run used counts as used when its journal was last written.
void apply_journals(Drafts& drafts);

// Each entry's last use, with what only the traces of recordings tell: of a run that goes on or was killed, and of one
// whose journal names no graph. Traces are slow to read, so those written before `since` are left out.
[[nodiscard]] std::vector<Moment> last_uses_with_traces(const Snapshot& cache, Moment since);

// Whether `kcache record` is still writing it.
[[nodiscard]] bool is_live_recording(const Snapshot& cache, const Entry& journal);

}  // namespace kcache
