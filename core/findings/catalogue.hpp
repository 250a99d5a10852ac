// Every cause that kcache knows, and all that it says of one. assets/catalogue/README.md explains the members.
#pragma once

#include "findings/finding.hpp"

namespace kcache {

// A way in which a cause shows in a log.
struct Sign {
  std::string line;
  std::string close;
  std::string near;
  std::string within;
  std::string anywhere;
  std::string unless;
  bool is_raised = false;
  int weight = 0;
  std::string form;
};

// Other words for a cause. A text that is empty leaves the plain one.
struct Form {
  std::string message;
  std::string remedy;
};

struct Cause {
  std::string id;
  std::string message;
  std::string remedy;
  std::map<std::string, Form, std::less<>> forms;
  Values defaults;                      // Its own, and the catalogue's.
  Severity severity = Severity::error;  // Of a finding that is made from its signs.
  bool is_vague = false;
  bool is_for_generated_code = false;
  bool suppresses = false;
  std::vector<Sign> signs;
  Strings details;
};

struct Catalogue {
  std::vector<Cause> causes;
  Values remarks;
  Values fixes;
  Values verdicts;
  Strings facts;  // In the order of their names.
  Strings harmless;
  std::string quoted_source;
};

// All files of assets/catalogue as one.
[[nodiscard]] const Catalogue& catalogue();

// Throws std::logic_error when the files define a name twice.
[[nodiscard]] Catalogue read_catalogue(std::span<const std::string_view> texts);

// Null when there is none.
[[nodiscard]] const Cause* find_cause(std::string_view id);

}  // namespace kcache
