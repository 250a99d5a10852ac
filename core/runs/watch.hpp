// What is being compiled into a cache just now, by any process that this user can see.
#pragma once

#include <sys/types.h>

#include "runs/live_functions.hpp"

namespace kcache {

struct LiveProcess {
  pid_t pid = 0;
  std::string command;
};

struct LiveCompile {
  LiveProcess compiler;
  LiveProcess owner;  // Its parent.
  std::string key;    // Empty for a Triton kernel, whose assembler works on temporary files.
  Seconds age{};
};

struct LiveLock {
  std::string key;
  LiveProcess holder;
  bool is_awaited = false;
  // PyTorch opens a lock twenty times a second and holds nothing in between, so which process waits is a guess: the
  // sleeping PyTorch processes other than the holder.
  std::vector<LiveProcess> likely_waiters;
};

struct LiveWork {
  std::vector<LiveFunction> functions;
  std::vector<LiveCompile> compiles;  // Oldest first.
  std::vector<LiveLock> locks;

  [[nodiscard]] bool empty() const { return functions.empty() && compiles.empty() && locks.empty(); }
};

// Takes a tenth of a second when a lock is held. Changes nothing.
[[nodiscard]] LiveWork look_at_processes(const Store& root);

}  // namespace kcache
