// A signal does not say whether it was sent to one process or to its group. So a second child, the witness, stands in
// the group beside the job and does nothing but collect signals. What the witness got, the job got too; the rest is
// passed on.

#include "sys/foreground.hpp"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bitset>
#include <cerrno>
#include <thread>

#include "sys/linux/system_file.hpp"
#include "sys/process.hpp"

namespace kcache {
namespace {

using SignalSet = std::bitset<NSIG>;

constexpr timespec no_wait{};
// In a program with threads, another may take the signal that the job has ended.
constexpr timespec round_length{.tv_nsec = 100'000'000};
// For a sender that goes through the processes one by one, as pkill and Slurm do.
constexpr auto sender_time = std::chrono::milliseconds(50);
constexpr int witness_time_limit_ms = 1000;

sigset_t all_signals() {
  sigset_t signals;
  sigfillset(&signals);
  return signals;
}

sigset_t only_signal(int signal) {
  sigset_t signals;
  sigemptyset(&signals);
  sigaddset(&signals, signal);
  return signals;
}

bool is_stop_signal(int signal) { return signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU; }

bool is_pending_signal(int signal) {
  sigset_t pending;
  sigpending(&pending);
  return sigismember(&pending, signal) == 1;
}

// Lets a signal do to this process what it does by default, which may be to stop it for a while.
void suffer(int signal) {
  const sigset_t only = only_signal(signal);
  const auto handler = std::signal(signal, SIG_DFL);
  std::raise(signal);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  pthread_sigmask(SIG_BLOCK, &only, nullptr);
  std::signal(signal, handler);
}

struct SocketPair {
  SocketPair() {
    std::array<int, 2> ends{-1, -1};
    socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends.data());
    ours = Fd(ends[0]);
    theirs = Fd(ends[1]);
  }

  Fd ours;
  Fd theirs;
};

class Witness {
 public:
  // Its command line holds the job's and not this program's, so that `pkill -f` finds it just when it finds the job.
  explicit Witness(const Strings& job) {
    std::string title = "(witness) " + join(job, " ");
    title.resize(std::max<size_t>(read_system_file("/proc/self/cmdline").size(), 1) - 1);
    SocketPair sockets;
    pid_ = fork();
    if (pid_ != 0) {
      socket_ = std::move(sockets.ours);
      return;
    }
    close(sockets.ours.get());
    prctl(PR_SET_NAME, "witness");
    std::ranges::copy(title, program_invocation_name);
    serve(sockets.theirs.get());
  }

  Witness(const Witness&) = delete;
  Witness& operator=(const Witness&) = delete;

  ~Witness() {
    if (pid_ < 0) return;
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  // What it has got since it was last asked.
  [[nodiscard]] SignalSet ask() const {
    send(socket_.get(), "?", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
    pollfd answer{socket_.get(), POLLIN, 0};
    poll(&answer, 1, witness_time_limit_ms);
    SignalSet seen;
    for (SignalSet part; recv(socket_.get(), &part, sizeof part, MSG_DONTWAIT) > 0;) seen |= part;
    return seen;
  }

  void leave_group() const {
    if (pid_ > 0) setpgid(pid_, pid_);
  }

 private:
  [[noreturn]] static void serve(int socket) {
    const sigset_t all = all_signals();
    for (char question = 0; recv(socket, &question, 1, 0) > 0;) {
      SignalSet seen;
      for (int signal = 0; (signal = sigtimedwait(&all, nullptr, &no_wait)) > 0;) seen[signal] = true;
      send(socket, &seen, sizeof seen, MSG_NOSIGNAL);
    }
    _exit(0);
  }

  pid_t pid_ = -1;
  Fd socket_;
};

class SignalRelay {
 public:
  SignalRelay(pid_t job, const Strings& argv) : job_(job), witness_(argv) {}

  // The job's status, as waitpid gives it.
  int wait_for_end() {
    for (;;) {
      int status = 0;
      if (waitpid(job_, &status, WNOHANG) != 0) return status;
      if (stop_signal_ != 0 && is_job_stopped() && !is_pending_signal(SIGCONT))
        suffer(std::exchange(stop_signal_, 0));  // So that the shell sees its job stop.
      if (getpgid(job_) != getpgrp()) witness_.leave_group();
      relay_one_round();
    }
  }

 private:
  [[nodiscard]] bool is_job_stopped() const {
    siginfo_t info{};
    return waitid(P_PID, job_, &info, WSTOPPED | WNOHANG | WNOWAIT) == 0 && info.si_pid == job_;
  }

  // Not what the job tells its parent, nor what this process brought on itself, such as SIGXFSZ.
  [[nodiscard]] bool is_for_job(const siginfo_t& info) const {
    const bool is_sent = info.si_code <= 0;
    return is_sent ? info.si_pid != job_ && info.si_pid != getpid() : info.si_signo != SIGCHLD;
  }

  std::vector<siginfo_t> receive(const sigset_t& signals, const timespec& patience) {
    std::vector<siginfo_t> received;
    for (siginfo_t info{}; sigtimedwait(&signals, &info, received.empty() ? &patience : &no_wait) > 0;) {
      if (is_stop_signal(info.si_signo)) stop_signal_ = info.si_signo;
      if (info.si_signo == SIGCONT) stop_signal_ = 0;
      received.push_back(info);
    }
    std::erase_if(received, [&](const siginfo_t& info) { return !is_for_job(info); });
    return received;
  }

  void relay_one_round() {
    const std::vector<siginfo_t> received = receive(all_signals(), round_length);
    if (!received.empty()) std::this_thread::sleep_for(sender_time);
    const SignalSet seen = witness_.ask();
    const SignalSet delivered = seen | std::exchange(seen_first_, seen);

    for (const siginfo_t& info : received) {
      const int signal = info.si_signo;
      seen_first_[signal] = false;
      if (delivered[signal])
        receive(only_signal(signal), no_wait);  // `timeout` signals its child and then the group.
      else if (!is_overtaken(signal))
        pass_on(info);
    }
  }

  // A stop and a continue each cancel the other where it is pending, so the witness may have lost the earlier one.
  [[nodiscard]] static bool is_overtaken(int signal) {
    if (is_stop_signal(signal)) return is_pending_signal(SIGCONT);
    return signal == SIGCONT && std::ranges::any_of(std::array{SIGTSTP, SIGTTIN, SIGTTOU}, is_pending_signal);
  }

  void pass_on(const siginfo_t& info) const {
    if (info.si_code == SI_QUEUE)
      sigqueue(job_, info.si_signo, info.si_value);
    else
      kill(job_, info.si_signo);
  }

  pid_t job_;
  Witness witness_;
  SignalSet seen_first_;  // By the witness in the last round, and perhaps still on their way here.
  int stop_signal_ = 0;   // That has come since the last SIGCONT.
};

JobEnding kept_ending;

}  // namespace

std::string signal_name(int signal) {
  static const auto names = split(
      "HUP INT QUIT ILL TRAP ABRT BUS FPE KILL USR1 SEGV USR2 PIPE ALRM TERM STKFLT CHLD CONT STOP TSTP TTIN TTOU URG "
      "XCPU XFSZ VTALRM PROF WINCH IO PWR SYS",
      ' ');
  const bool has_name = signal >= 1 && signal <= std::ssize(names);
  return has_name ? fmt::format("SIG{}", names[signal - 1]) : fmt::format("signal {}", signal);
}

Foreground::Foreground() {
  const sigset_t all = all_signals();
  pthread_sigmask(SIG_BLOCK, &all, &mask_);
  const struct sigaction by_default{};  // Where SIGCHLD is ignored, a child's status is lost.
  sigaction(SIGCHLD, &by_default, &on_child_);
}

Foreground::~Foreground() {
  const sigset_t all = all_signals();
  while (sigtimedwait(&all, nullptr, &no_wait) > 0) {
  }
  sigaction(SIGCHLD, &on_child_, nullptr);
  pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
}

Result<JobEnding> Foreground::run(const Strings& argv, const Values& environment) const {
  const Strings variables = environment_with(environment);
  const std::vector<char*> variable_pointers = as_pointers(variables);
  const std::vector<char*> word_pointers = as_pointers(argv);
  SocketPair errors;
  const pid_t parent = getpid();

  const pid_t job = fork();
  if (job < 0) return fail_errno("start", argv.front());
  if (job == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(1);
    sigaction(SIGCHLD, &on_child_, nullptr);
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
    execvpe(word_pointers.front(), word_pointers.data(), variable_pointers.data());
    const int error = errno;
    send(errors.theirs.get(), &error, sizeof error, MSG_NOSIGNAL);
    _exit(1);
  }

  errors.theirs = Fd();
  const int status = SignalRelay(job, argv).wait_for_end();
  if (int error = 0; recv(errors.ours.get(), &error, sizeof error, MSG_DONTWAIT) > 0) {
    errno = error;
    return fail_errno("start", argv.front());
  }
  return WIFSIGNALED(status) ? JobEnding{128 + WTERMSIG(status), WTERMSIG(status)} : JobEnding{WEXITSTATUS(status)};
}

void end_as(JobEnding ending) {
  if (ending.signal != 0) {
    prctl(PR_SET_DUMPABLE, 0);
    suffer(ending.signal);
  }
  _exit(ending.exit_status);  // The first process of a container is immune to its own signals.
}

void keep_ending(JobEnding ending) {
  kept_ending = ending;
  constexpr std::array last_signals{SIGINT, SIGQUIT, SIGTERM, SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV, SIGXCPU};
  for (int signal = 1; signal < NSIG; ++signal) {
    struct sigaction action{};
    action.sa_handler = std::ranges::contains(last_signals, signal) ? +[](int) { end_as(kept_ending); } : SIG_IGN;
    if (signal != SIGCHLD) sigaction(signal, &action, nullptr);
  }
}

}  // namespace kcache
