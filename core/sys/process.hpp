#pragma once

#include <optional>
#include <string>

#include "sys/file.hpp"
#include "sys/monitor.hpp"
#include "sys/text.hpp"

namespace kcache {

struct ProcessOptions {
  Values environment;  // Added to this process's own. An empty value unsets the variable.
  std::optional<Seconds> time_limit;
  Monitor monitor;  // Gets the output as it comes.
};

struct ProcessResult {
  enum class Ending : uint8_t { exited, signalled, timed_out, cancelled, not_started };

  Ending ending = Ending::not_started;
  int code = 0;  // The exit status, the signal, or the errno of a failed start.
  std::string out;
  std::string err;
  Seconds wall_time{};
  uint64_t peak_bytes = 0;  // Of the largest process among it and its children.

  [[nodiscard]] bool ok() const { return ending == Ending::exited && code == 0; }
  [[nodiscard]] std::string output() const { return out + err; }

  // Completes "the compiler ...": "exited with status 1", "was killed by SIGSEGV (Segmentation fault)".
  [[nodiscard]] std::string describe_ending() const;
};

// Runs a program with no shell and no input. It and all that it starts are killed when it is cancelled, when its time
// is up, and when this process dies, even of SIGKILL.
[[nodiscard]] ProcessResult run_process(const Strings& argv, const ProcessOptions& options = {});

// Starts a program on this process's streams, and leaves it to itself.
Result<> start_detached(const Strings& argv);

// A line of shell that is run if this process ends, however abruptly, while this object lives. `argument` is its $1.
// It waits on a pipe that only this process holds, in a process group of its own, which Ctrl-C does not reach.
class Watchdog {
 public:
  explicit Watchdog(const std::string& script, const std::string& argument = "");
  Watchdog(const Watchdog&) = delete;
  Watchdog& operator=(const Watchdog&) = delete;
  ~Watchdog();  // Kills the group.

  [[nodiscard]] pid_t group() const { return leader_; }
  void kill_group() const;

 private:
  Fd tether_;
  pid_t leader_ = 0;
};

// This process's variables as "NAME=value", with changes as in ProcessOptions.
[[nodiscard]] Strings environment_with(const Values& changes);

// As exec takes them. They point into `words`.
[[nodiscard]] std::vector<char*> as_pointers(const Strings& words);

// As a shell would find it: on PATH, unless the name has a slash.
[[nodiscard]] std::optional<fs::path> find_program(std::string_view name);

}  // namespace kcache
