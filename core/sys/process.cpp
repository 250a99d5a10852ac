#include "sys/process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <system_error>
#include <thread>

#include "sys/environment.hpp"

namespace kcache {
namespace {

using Clock = std::chrono::steady_clock;
using Ending = ProcessResult::Ending;

constexpr size_t max_output_bytes = 64 << 20;
constexpr int poll_interval_ms = 50;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw fail_errno("make", "a pipe").error();
    read_end = Fd(ends[0]);
    write_end = Fd(ends[1]);
  }

  Fd read_end;
  Fd write_end;
};

// `streams` are its standard input, output and error, with -1 for /dev/null. A `group` of 0 starts a new process group.
std::expected<pid_t, int> spawn(const Strings& argv, const Strings& environment, std::array<int, 3> streams,
                                pid_t group) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (int target = 0; const int source : streams) {
    if (source >= 0)
      posix_spawn_file_actions_adddup2(&actions, source, target++);
    else
      posix_spawn_file_actions_addopen(&actions, target++, "/dev/null", O_RDWR, 0);
  }
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);
  posix_spawnattr_setpgroup(&attributes, group);

  pid_t pid = 0;
  const int error = posix_spawnp(&pid, argv.front().c_str(), &actions, &attributes, as_pointers(argv).data(),
                                 as_pointers(environment).data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) return std::unexpected(error);
  return pid;
}

// Takes what the pipes have, waiting up to `timeout_ms` for it. False when they had nothing.
bool take_output(std::array<pollfd, 2>& pipes, ProcessResult& result, const Monitor& monitor, int timeout_ms) {
  if (poll(pipes.data(), pipes.size(), timeout_ms) <= 0) return false;
  for (pollfd& pipe : pipes) {
    if (pipe.revents == 0) continue;
    std::array<char, 65536> block;
    const ssize_t count = read(pipe.fd, block.data(), block.size());
    if (count <= 0) {
      if (count == 0 || errno != EINTR) pipe.fd = -1;
      continue;
    }
    const std::string_view bytes(block.data(), static_cast<size_t>(count));
    std::string& text = &pipe == pipes.data() ? result.out : result.err;
    if (text.size() < max_output_bytes) text += bytes;
    monitor.output(bytes);
  }
  return true;
}

}  // namespace

std::vector<char*> as_pointers(const Strings& words) {
  std::vector<char*> pointers;
  for (const std::string& word : words) pointers.push_back(const_cast<char*>(word.c_str()));
  pointers.push_back(nullptr);
  return pointers;
}

Strings environment_with(const Values& changes) {
  Strings variables;
  for (char** variable = environ; *variable; ++variable) {
    const std::string_view text = *variable;
    if (!changes.contains(text.substr(0, text.find('=')))) variables.emplace_back(text);
  }
  for (const auto& [name, value] : changes) {
    if (!value.empty()) variables.push_back(fmt::format("{}={}", name, value));
  }
  return variables;
}

Watchdog::Watchdog(const std::string& script, const std::string& argument) {
  Pipe pipe;
  const auto leader =
      spawn({"/bin/sh", "-c", "read _; " + script, "sh", argument}, {}, {pipe.read_end.get(), -1, -1}, 0);
  if (!leader) throw Error::format("cannot start /bin/sh: {}", std::generic_category().message(leader.error()));
  leader_ = *leader;
  tether_ = std::move(pipe.write_end);
}

Watchdog::~Watchdog() {
  kill_group();
  while (waitpid(leader_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

void Watchdog::kill_group() const { kill(-leader_, SIGKILL); }

std::string ProcessResult::describe_ending() const {
  switch (ending) {
    case Ending::exited: return fmt::format("exited with status {}", code);
    case Ending::signalled: return fmt::format("was killed by signal {} ({})", code, strsignal(code));
    case Ending::timed_out: return fmt::format("did not finish in {}, and was stopped", format_duration(wall_time));
    case Ending::cancelled: return "was cancelled";
    case Ending::not_started: break;
  }
  return "could not be started: " + std::generic_category().message(code);
}

ProcessResult run_process(const Strings& argv, const ProcessOptions& options) {
  // The kernel's own parent-death signal would reach the compiler's driver, but not the cc1plus that does the work.
  const Watchdog tether("kill -9 0");
  Pipe out;
  Pipe err;
  const Clock::time_point start = Clock::now();
  const auto pid = spawn(argv, environment_with(options.environment), {-1, out.write_end.get(), err.write_end.get()},
                         tether.group());
  if (!pid) return {.code = pid.error()};
  out.write_end = Fd();
  err.write_end = Fd();

  ProcessResult result{.ending = Ending::exited};
  std::array<pollfd, 2> pipes{{{out.read_end.get(), POLLIN, 0}, {err.read_end.get(), POLLIN, 0}}};
  int status = 0;
  rusage usage{};
  while (wait4(*pid, &status, WNOHANG, &usage) == 0) {
    const bool is_late = options.time_limit && Clock::now() - start > *options.time_limit;
    if (is_late || options.monitor.stop.stop_requested()) {
      result.ending = is_late ? Ending::timed_out : Ending::cancelled;
      tether.kill_group();
      kill(*pid, SIGKILL);  // It may have left the group.
    }
    // A process closes its output an instant before it can be waited for.
    if (pipes[0].fd < 0 && pipes[1].fd < 0)
      std::this_thread::sleep_for(std::chrono::microseconds(200));
    else
      take_output(pipes, result, options.monitor, poll_interval_ms);
  }
  result.wall_time = Clock::now() - start;
  tether.kill_group();
  while (take_output(pipes, result, options.monitor, 0)) {
  }

  result.peak_bytes = static_cast<uint64_t>(usage.ru_maxrss) * 1024;
  result.code = WIFSIGNALED(status) ? WTERMSIG(status) : WEXITSTATUS(status);
  if (WIFSIGNALED(status) && result.ending == Ending::exited) result.ending = Ending::signalled;
  return result;
}

Result<> start_detached(const Strings& argv) {
  const auto pid = spawn(argv, environment_with({}), {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}, getpgrp());
  errno = pid ? 0 : pid.error();
  if (!pid) return fail_errno("start", argv.front());
  std::thread([child = *pid] { waitpid(child, nullptr, 0); }).detach();
  return {};
}

std::optional<fs::path> find_program(std::string_view name) {
  const auto is_program = [](const fs::path& path) { return is_file(path) && access(path.c_str(), X_OK) == 0; };
  if (name.contains('/')) return is_program(name) ? std::optional(fs::absolute(name)) : std::nullopt;
  const std::string search_path = environment_variable("PATH").value_or("/bin:/usr/bin");
  for (const std::string_view folder : split(search_path, ':')) {
    if (const fs::path path = fs::path(folder) / name; is_program(path)) return fs::absolute(path);
  }
  return std::nullopt;
}

}  // namespace kcache
