// `kcache profile -- COMMAND`: whether compiling a job pays, and where its run time goes.
#pragma once

#include "mapping/run_time.hpp"
#include "runs/rehearsal.hpp"

namespace kcache {

// A compiled function's call, with a backward pass if it has one.
struct TimedFunction {
  std::string name;
  size_t calls = 0;
  Seconds compiled{};
  Seconds eager{};
};

struct Payback {
  std::vector<TimedFunction> functions;
  TimedFunction mean;  // Of a call, by how often each function was called.
  Seconds compile_time{};
  bool was_stopped = false;
  std::optional<size_t> payback_calls;  // Nothing when it never pays.
  RunTimes times;                       // Of one call of each function.
  std::vector<Finding> findings;        // `not-faster`, or else why the job failed.
  bool has_failed = false;

  [[nodiscard]] double speedup() const { return mean.eager / mean.compiled; }
};

// Throws when the job cannot be started, when no call could be timed, and when it is cancelled.
[[nodiscard]] Payback profile_job(const Job& job, const fs::path& source_root, const std::string& python,
                                  const Monitor& monitor, const Stage::Tick& tick);

}  // namespace kcache
