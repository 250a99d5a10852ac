#pragma once

#include <span>
#include <string>
#include <vector>

#include "sys/file.hpp"
#include "findings/finding.hpp"

// What assets/causes.toml says, which explains the members.

namespace kcache {

struct Sign {
  std::string line;
  std::string close;
  std::string near;
  std::string anywhere;
  std::string unless;
  int weight = 0;
  std::string remedy;
};

struct Cause {
  std::string id;
  std::string message;
  std::string remedy;
  Values defaults;
  bool is_vague = false;
  bool is_for_generated_code = false;
  std::vector<Sign> signs;
};

struct Knowledge {
  std::vector<Cause> causes;
  Strings facts;
  std::string quoted_source;
};

[[nodiscard]] const Knowledge& knowledge();

// Words the message and remedy of each finding that lacks them. A finding with a tool's output first gets the more
// exact cause that the output shows. Commands in a remedy name `cache`, if it is given.
void add_remedies(std::span<Finding> findings, const fs::path& cache = {});

}  // namespace kcache
