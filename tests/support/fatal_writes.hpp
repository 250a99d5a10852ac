#pragma once

#include "support/support.hpp"

namespace kcache::test {

// Sends a program a signal just before one of its changes to the disk, so that no test depends on a delay.
class FatalWrites {
 public:
  FatalWrites(const Workspace& work, int signal);

  // Runs it. False when it makes fewer changes than that, and so gets no signal.
  [[nodiscard]] bool is_signalled_at(int change, const Strings& argv) const;

 private:
  const Workspace& work_;
  int signal_;
};

}  // namespace kcache::test
