// What one graph, list of guards or piece of code has that another lacks.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace kcache {

// Lines count from 1. One that has only moved is no difference, and nor is an address, a key or a graph's number.
struct TextDifference {
  TextDifference(std::string_view before, std::string_view after);

  std::vector<int> only_before;
  std::vector<int> only_after;
  std::string changes;  // Those lines in order, behind "-" and "+".
};

}  // namespace kcache
