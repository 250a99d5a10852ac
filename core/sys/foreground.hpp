// Running a program in this process's place: whoever signals or waits for this process should notice no difference.
#pragma once

#include <csignal>

#include "sys/error.hpp"
#include "sys/text.hpp"

namespace kcache {

struct JobEnding {
  int exit_status = 0;  // As a shell gives it: 128 plus the signal, if there is one.
  int signal = 0;       // That it died of.
};

// "SIGKILL", or "signal 40" for one that has no name.
[[nodiscard]] std::string signal_name(int signal);

// While this lives, no signal that can be caught acts on this thread, nor on those that it starts. Signals go to the
// program that `run` starts, and those that come after its end are dropped.
class Foreground {
 public:
  Foreground();
  Foreground(const Foreground&) = delete;
  Foreground& operator=(const Foreground&) = delete;
  ~Foreground();

  // The program has this process's streams and process group, and the signal mask and dispositions that it had. Each
  // signal reaches it once, whether it was sent to this process, to the group or to both. It dies if this process does.
  // `environment` is as in ProcessOptions.
  [[nodiscard]] Result<JobEnding> run(const Strings& argv, const Values& environment) const;

 private:
  sigset_t mask_{};
  struct sigaction on_child_{};
};

// Ends this process at once as the job ended: with its status, or of its signal, but with no core dump.
[[noreturn]] void end_as(JobEnding ending);

// From now on, a signal is either ignored or ends this process as the job ended.
void keep_ending(JobEnding ending);

}  // namespace kcache
