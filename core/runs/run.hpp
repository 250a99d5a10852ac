// A run is one `kcache record`, those of one job on several nodes, or else one TORCH_TRACE log.
#pragma once

#include "cache/snapshot.hpp"
#include "formats/journal.hpp"
#include "runs/compile_name.hpp"
#include "runs/trace_files.hpp"

namespace kcache {

// Why a run's records may not show all that it did.
struct RunGap {
  enum class Sort : uint8_t {
    unreadable_trace,  // `detail` is the error.
    missing_trace,     // A process compiled, or was said to have a trace, but none is here.
    unread_records,    // Of the journal.
    lost_hook,         // A process ran without the recorder, so its compiler calls, warnings and exception are unknown.
    other_cache        // The job compiled into the folder that `detail` names.
  };

  Sort sort;
  std::string detail;
};

struct Run {
  std::string id;
  Moment started;
  std::optional<Journal> journal;  // Of a recording.
  std::vector<Trace> traces;       // One for each process, by start.
  std::vector<RunGap> gaps;
  bool is_running = false;  // Its recorder is alive. With no end and no recorder, it died.
  Strings other_ids;        // Of the recordings on its other nodes.

  // Nothing when no trace was written.
  [[nodiscard]] std::optional<Seconds> compile_time() const;
  // Those that a recording saw.
  [[nodiscard]] std::span<const CompileRecord> compiler_calls() const {
    return journal ? std::span(journal->compiles) : std::span<const CompileRecord>();
  }
  // What `kcache fix` tried. Null for any other run.
  [[nodiscard]] const Cure* cure() const { return journal && journal->cure ? &*journal->cure : nullptr; }
  // Empty when it is not known.
  [[nodiscard]] std::string python_version() const;
  [[nodiscard]] std::string pytorch_version() const;
  // Its command, or how many logs it has.
  [[nodiscard]] std::string title() const;

  struct Compile {
    const Trace* trace;
    const TracedCompile* compile;
  };
  [[nodiscard]] std::vector<Compile> compiles() const;  // By start.
};
using RunPtr = std::shared_ptr<const Run>;

struct RunChoice {
  fs::path trace;  // A log, or a folder of them.
  std::string id;  // A prefix will do, or "last", or a name, which stands for the latest run that has it.
  bool skips_rehearsals = false;

  [[nodiscard]] bool empty() const { return trace.empty() && id.empty(); }
};

// With no id, all logs of `trace` together, or else the latest recording. Null when nothing is chosen and nothing was
// recorded; throws when what is chosen cannot be found or read. See Trace::read for `pool`.
[[nodiscard]] RunPtr load_run(const Snapshot& cache, const RunChoice& choice, KeyPartPool* pool = nullptr,
                              const Monitor& monitor = {});

// A run from its files, wherever they are.
[[nodiscard]] Run read_run(std::string id, std::optional<Journal> journal, std::span<const fs::path> logs,
                           KeyPartPool* pool = nullptr, const Monitor& monitor = {});

struct RunSummary {
  std::string id;
  std::string title;
  Moment started;
  std::optional<Seconds> compile_time;
  std::optional<int> exit_status;
  bool is_recorded = false;
  bool is_running = false;
  bool is_rehearsal = false;
  int signal = 0;
  std::string name;
  Strings hosts;
  std::string commit;
  std::string scheduler_job;
  std::string python_version;
  std::string pytorch_version;
};
[[nodiscard]] RunSummary summary_of(const Run& run);

// The cache's recordings and the logs of `trace`, oldest first.
[[nodiscard]] std::vector<RunSummary> list_runs(const Snapshot& cache, const fs::path& trace,
                                                const Monitor& monitor = {});

// Zero for a trace that has no time.
[[nodiscard]] Seconds first_moment(const Trace& trace);

// The keys of the graphs, autograd records and wrappers of a run's compiles that ended well.
[[nodiscard]] std::set<std::string> compiled_keys(const Run& run);

// The same, with the keys of the kernels that they loaded, of all the cache's recordings that started before `run`.
[[nodiscard]] std::set<std::string> earlier_keys(const Snapshot& cache, const Run& run);

// What a run looked up, compiled or loaded, with all that those use, in order of id.
[[nodiscard]] std::vector<EntryIndex> touched_entries(const Snapshot& cache, const Run& run);

// The graph of a compile, or else its wrapper. Null when the cache has neither.
[[nodiscard]] const Entry* entry_of(const Snapshot& cache, const TracedCompile& compile);
[[nodiscard]] const Entry* entry_with_key(const Snapshot& cache, std::string_view key);

}  // namespace kcache
