// The timing tables of Inductor, of Triton and of `kcache tune`, joined to the kernels that they name.
#pragma once

#include "formats/tuning.hpp"
#include "runs/run.hpp"

namespace kcache {

struct Choice : TimedChoice {
  std::string key;  // As the table has it; `name` is for people.
  bool is_library_call = false;
  const Entry* entry = nullptr;
  std::optional<uint32_t> registers;
  std::optional<int64_t> shared_bytes;
};

struct AutotuneTable {
  const Entry* entry = nullptr;
  std::string operation;
  std::string inputs;  // As stored.
  std::string shapes;
  std::string precision;
  std::string device;
  std::optional<bool> is_for_this_machine;
  std::vector<Choice> choices;  // Fastest first, and the failed last.
  std::optional<Seconds> cost;  // Only a trace has it.

  [[nodiscard]] const Choice* winner() const;
  [[nodiscard]] const Choice* library_call() const;  // The fastest that did not fail.
  // After how many calls the winner has saved, over the library call, what tuning cost. Nothing if never, or unknown.
  [[nodiscard]] std::optional<uint64_t> payback_calls() const;
  // Those that are not the same in all choices that have any.
  [[nodiscard]] Strings varied_parameters() const;
};

// `run` may be null.
[[nodiscard]] std::vector<AutotuneTable> autotune_tables(const Snapshot& cache, const Run* run = nullptr,
                                                         const Monitor& monitor = {});

// A header, and a row for each choice.
[[nodiscard]] std::string autotune_csv(std::span<const AutotuneTable> tables);

struct WinnerChange {
  const AutotuneTable* here;
  const AutotuneTable* there;
  bool is_same;
};
// For each problem that both have timed.
[[nodiscard]] std::vector<WinnerChange> compare_winners(std::span<const AutotuneTable> here,
                                                        std::span<const AutotuneTable> there);

// "BLOCK_M=128 num_warps=4"; with `names`, only those.
[[nodiscard]] std::string parameters_text(const Choice& choice, const Strings* names = nullptr);
[[nodiscard]] std::string parameter_text(const Json& value);

// What `tune` calls this machine, by its CPU and GPU.
[[nodiscard]] std::string own_system_name();

}  // namespace kcache
