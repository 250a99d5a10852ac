// Where a job is started, as far as that helps to tell it from others. Each is empty when it is not known.
#pragma once

#include <string>

namespace kcache {

[[nodiscard]] std::string host_name();

// Of the git work tree around the current folder.
[[nodiscard]] std::string git_commit();

// The id that Slurm, PBS, LSF or Flux gave it, which is the same on all its nodes.
[[nodiscard]] std::string scheduler_job();

}  // namespace kcache
