// `kcache bisect`. The comparing and narrowing happen inside the job, in assets/python/guest/bisection.py.
#pragma once

#include "runs/rehearsal.hpp"

namespace kcache {

struct BisectRequest {
  Job job;
  fs::path reproducer;  // A new or empty folder. Empty for none.
  fs::path source_root;
  std::string python;
};

struct Bisection {
  enum class Verdict : uint8_t { same, differs, fails };

  Verdict verdict = Verdict::same;
  size_t calls = 0;
  size_t unjudged_calls = 0;  // Eager code failed in them, differed from itself, or was at the mercy of rounding.
  size_t compiles = 0;        // That narrowing took.
  bool was_stopped = false;

  std::string stage;  // A form of the cause `wrong-result`. Empty when the fault could not be narrowed.
  std::string operation;
  std::string pass;
  bool needs_job = false;  // No program shows the fault without the job's own code.
  fs::path reproducer;     // Its repro.py, which was run and failed.
  std::vector<Finding> findings;
};
inline constexpr auto bisect_verdict_names = std::to_array<std::string_view>({"same", "differs", "fails"});

struct BisectProgress {
  size_t calls = 0;
  size_t compiles = 0;  // None until a fault has shown.
  Seconds elapsed{};
};

// Throws when the job cannot be started, when no call could be compared, and when it is cancelled.
[[nodiscard]] Bisection bisect_job(const BisectRequest& request, const Monitor& monitor,
                                   const std::function<void(const BisectProgress&)>& on_progress);

}  // namespace kcache
