#pragma once

#include "runs/run.hpp"
#include "sys/foreground.hpp"
#include "sys/json.hpp"
#include "sys/scratch_folder.hpp"

namespace kcache {

struct RecordRequest {
  Strings command;
  fs::path root;
  bool sets_cache_folder = false;  // Otherwise the program's own choice is left alone.
  std::string name;
  fs::path folder;       // That it runs in, if not the current one.
  Json guest_settings;   // Only of a rehearsal.
  bool is_cold = false;  // It compiles into a scratch cache, and only its recording goes to the root.
};

// With these, no cache of the user's is read or written, here or on a server.
[[nodiscard]] Values pinned_variables(const fs::path& cache);

struct Recorded {
  JobEnding ending;
  std::optional<Run> run;    // Nothing when it could not be recorded at all.
  fs::path cache;            // In which its graphs are: the root, unless the job chose another folder.
  std::string why_not_kept;  // Empty when that cache has the recording.
  std::shared_ptr<const ScratchFolder> scratch;  // Holds the run's files otherwise.
};

// Runs a program, and keeps in the cache what it compiled. Whatever cannot be written, the program runs, and its ending
// is given. Throws only when it cannot be started.
[[nodiscard]] Recorded record(const RecordRequest& request, const Foreground& foreground, KeyPartPool* pool = nullptr);

// Records a stretch of a Python process that is running already, and that starts the recorder in itself. `attend` gets
// the folder of the recorder's Python half, and gives the exit status once the stretch is over.
[[nodiscard]] Recorded record_attached(const RecordRequest& request,
                                       const std::function<int(const fs::path& hook)>& attend);

// Records a program that `launch` runs. Throws when it cannot be recorded.
using Launcher = std::function<JobEnding(const Strings& argv, const Values& environment)>;
[[nodiscard]] Recorded record_launched(const RecordRequest& request, const Launcher& launch, KeyPartPool* pool);

}  // namespace kcache
