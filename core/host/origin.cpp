#include "host/origin.hpp"

#include <sys/utsname.h>

#include "sys/environment.hpp"
#include "sys/process.hpp"

namespace kcache {

std::string host_name() {
  utsname system{};
  uname(&system);
  return system.nodename;
}

std::string git_commit() try {
  const ProcessResult git = run_process({"git", "rev-parse", "--verify", "HEAD"}, {.time_limit = Seconds(2)});
  return git.ok() ? std::string(trim(git.out)) : "";
} catch (const Error&) {
  return "";  // A minimal container has no shell to watch over it.
}

std::string scheduler_job() {
  for (const char* name : {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID", "FLUX_JOB_ID"}) {
    if (const auto id = environment_variable(name)) return *id;
  }
  return "";
}

}  // namespace kcache
