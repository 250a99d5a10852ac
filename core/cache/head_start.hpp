#pragma once

#include <set>
#include <string>
#include <thread>

#include "cache/draft.hpp"

namespace kcache {

// Those of the pickles that match their names, as far as it gets before the stop.
[[nodiscard]] std::set<std::string> sound_pickles(const Store& store, const Strings& paths,
                                                  const std::stop_token& stop);

// Hashes the pickles of graphs and autograd records, on a core that linking leaves idle. `verify` does the rest.
class HeadStart {
 public:
  HeadStart(const Store& store, const Drafts& drafts);

  // The paths of those that were found sound by now.
  [[nodiscard]] std::set<std::string> finish() &&;

 private:
  std::set<std::string> sound_;
  std::jthread worker_;
};

}  // namespace kcache
