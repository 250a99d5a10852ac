#pragma once

#include <map>
#include <set>

#include "cache/snapshot.hpp"
#include "diagnose/recompiles.hpp"

namespace kcache {

// Gathers compiles under their causes.
class Tally {
 public:
  struct Group {
    Finding finding;  // Its message lacks the count and the cost.
    std::string_view noun;
    size_t count = 0;
    Strings functions;  // Named in front of the message.
    std::set<int> ranks;
    std::optional<RecompileCause> recompile;
  };

  // `finding` counts only if it is the first with that identity.
  Group& add(const std::string& identity, const Finding& finding, std::string_view noun, Seconds cost,
             const std::string& function = "");

  // Worded, with their remedies, and in the order that `why` gives.
  [[nodiscard]] std::vector<Finding> findings(const Snapshot& cache) &&;

 private:
  std::map<std::string, Group> groups_;
};

}  // namespace kcache
