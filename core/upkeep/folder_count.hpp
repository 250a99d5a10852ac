#pragma once

#include <map>

#include "host/usage.hpp"
#include "sys/store.hpp"

namespace kcache {

// How many folders a cache would have as a plan takes its files. An inode quota counts them too.
class FolderCount {
 public:
  FolderCount() = default;  // Counts none.
  FolderCount(const Store& root, const Usage& usage);

  void remove(const File& file);
  void remove_empty_folders();

  [[nodiscard]] uint64_t count() const { return folders_.size(); }

  // The folders that the plan itself has to remove, inner ones first.
  [[nodiscard]] const Strings& emptied() const { return emptied_; }

 private:
  enum class Fate : uint8_t {
    stays,
    goes_with_last_file,  // Whoever runs beside it, since removing its entry removes it.
    goes_when_empty,
  };
  struct Node {
    size_t children = 0;
    Fate fate = Fate::stays;
  };

  [[nodiscard]] static Fate fate_of(std::string_view folder, std::string_view root_name, const Usage& usage);
  void leave(std::string_view folder);
  void drop(const std::string& folder);

  std::map<std::string, Node, std::less<>> folders_;
  Strings emptied_;
};

}  // namespace kcache
