// What differs between two runs: the answer to "it worked yesterday".
#pragma once

#include "runs/run.hpp"

namespace kcache {

struct RunChange {
  enum class Sort : uint8_t { source, option, variable, version, host };  // The likeliest cause first.

  Sort sort;
  std::string name;
  std::optional<std::string> before;  // Nothing for a line that was not traced, or a variable that was not set.
  std::optional<std::string> after;
  Frame place;  // Of a line: in the later run, if that has it.
};
inline constexpr auto run_change_names =
    std::to_array<std::string_view>({"source", "option", "variable", "version", "host"});

struct RunDiff {
  RunPtr before;
  RunPtr after;
  std::vector<RunChange> changes;
  Strings unknown;  // What one of the runs does not state, and so was not compared: "variables".
};

// `word` is what --run takes, or the path of a trace. Throws when there is no such run.
[[nodiscard]] RunPtr load_named_run(const Snapshot& cache, const RunChoice& choice, const std::string& word,
                                    KeyPartPool* pool);

// The id of the latest recording before `run` that has its command and folder, and ended well.
[[nodiscard]] std::optional<std::string> last_good_run(const Snapshot& cache, const Run& run);

// Each of `named` is such a word. The later run is by default the chosen one, and the
// earlier the one before it that has its command. Throws when there are no two such runs.
[[nodiscard]] RunDiff compare_runs(const Snapshot& cache, const RunChoice& choice, const Strings& named);

}  // namespace kcache
