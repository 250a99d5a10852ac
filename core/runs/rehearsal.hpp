// Running the user's job for kcache's own ends: on a scratch cache, with its output kept from the terminal, with an
// observer inside it, perhaps as a patch would leave it, and only until its compiles have settled.
#pragma once

#include "runs/record.hpp"

namespace kcache {

struct Job {
  Strings command;
  fs::path folder = fs::current_path();
  std::optional<size_t> calls;  // Of compiled code, after which it is stopped.
};

// How one run is to go.
struct Direction {
  std::string observer;  // A module of assets/python/guest.
  Json settings = Json::object();
  Rewrites rewrites;
  std::map<std::string, size_t> limits;  // By process, in place of the job's `calls`.
  fs::path cache;                        // Of an earlier rehearsal. Otherwise it starts with an empty one.
  std::optional<Seconds> time_limit;
};

struct Rehearsal {
  enum class Ending : uint8_t {
    finished,
    stopped,  // At its limit of calls, or since its compiles had settled.
    silent,   // It neither compiled nor called compiled code for a long while.
    failed,
    out_of_time
  };

  Ending ending = Ending::finished;
  Seconds wall_time{};
  fs::path cache;
  fs::path log;  // Its output.
  Run run;
  std::map<std::string, std::vector<Json>> notes;  // The observer's, by process.
  Strings unused_rewrites;                         // The job read these files in a way of its own, or never.

  [[nodiscard]] std::string python() const;  // The job's own. Empty if no compiled code was called.
};

// The scratch space of one job's rehearsals, in which PyTorch's start-up is paid for once.
class Stage {
 public:
  // It is called several times a second while the job runs, from another thread, with the observer's status or null.
  using Tick = std::function<void(const Json& status)>;
  Stage(Job job, std::stop_token stop, Tick tick);

  // No process of the job outlives it. Throws when the job cannot be started, and when it is cancelled.
  [[nodiscard]] Rehearsal rehearse(const Direction& direction);

  [[nodiscard]] KeyPartPool& pool() { return pool_; }
  [[nodiscard]] const fs::path& path() const { return scratch_.path(); }

 private:
  [[nodiscard]] fs::path make_cache(const fs::path& folder) const;
  [[nodiscard]] JobEnding launch(const Strings& argv, Values environment, const Direction& direction,
                                 Rehearsal& rehearsal) const;

  Job job_;
  std::stop_token stop_;
  Tick tick_;
  ScratchFolder scratch_;
  KeyPartPool pool_;
  size_t count_ = 0;
  std::vector<fs::path> probes_;  // The files of PyTorch's ISA probes, in the first cache.
};

// Copies the recording into another cache, with more records.
[[nodiscard]] Result<> keep_recording(const Rehearsal& rehearsal, const fs::path& root, std::string_view records);

}  // namespace kcache
