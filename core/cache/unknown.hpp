#pragma once

#include <map>
#include <set>

#include "cache/snapshot.hpp"

// What cannot be read is neither damaged nor unused, and may use anything that its kind can.

namespace kcache {

[[nodiscard]] Strings unlisted_folders(const Snapshot& cache);

// Those folders, and the files that could not be read.
[[nodiscard]] Strings unreadable_paths(const Snapshot& cache);

// The users that a scan may have missed.
class UnknownUsers {
 public:
  explicit UnknownUsers(const Snapshot& cache);

  // Whether something that could not be read may use this entry, directly or not.
  [[nodiscard]] bool may_use(const Entry& entry) const;

  // Whether a damaged wrapper may launch this kernel, and would again once it is repaired.
  [[nodiscard]] bool may_launch(const Entry& kernel) const;

 private:
  void add(std::string_view area, Kind first_used);
  void add_folder(const std::string& folder, std::string_view root_name);

  std::map<std::string, Kind, std::less<>> first_used_;  // By link scope. The kinds below it may be used too.
  std::set<std::string, std::less<>> scopes_with_hidden_kernels_;
};

}  // namespace kcache
