#pragma once

#include "diagnose/passage.hpp"

namespace kcache {

// A cause, as one traceback or one message of a log shows it.
struct Sighting {
  Finding finding;
  const Cause* cause = nullptr;
  int weight = 0;
  bool is_suppressed = false;  // Dynamo caught the error, and ran the function uncompiled.
};

// Those whose sign is in a range of the log's lines, in their order.
[[nodiscard]] std::vector<Sighting> find_sightings(const Passage& passage, LineRange own);

}  // namespace kcache
