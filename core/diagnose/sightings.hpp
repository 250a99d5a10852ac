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

// In the order of the log.
[[nodiscard]] std::vector<Sighting> find_sightings(const Passage& passage);

}  // namespace kcache
