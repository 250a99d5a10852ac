#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "findings/finding.hpp"
#include "sys/file.hpp"

namespace kcache {

struct SourceFile {
  fs::path path;  // Where it is on this machine.
  std::string text;
  std::vector<std::string_view> lines;
};

// Finds the user's Python files from the paths that PyTorch recorded, and reads each once.
class SourceFiles {
 public:
  // The longest tail of a recorded path that exists under `root` wins; failing that, the recorded path itself.
  explicit SourceFiles(fs::path root = {}, Rewrites rewrites = {})
      : root_(std::move(root)), rewrites_(std::move(rewrites)) {}

  [[nodiscard]] const fs::path& root() const { return root_; }
  [[nodiscard]] const Rewrites& rewrites() const { return rewrites_; }  // They stand in for the files on disk.

  // Null when the file is not on this machine.
  [[nodiscard]] std::shared_ptr<const SourceFile> find(const std::string& recorded_path) const;

 private:
  fs::path root_;
  Rewrites rewrites_;
  mutable std::mutex mutex_;
  mutable std::map<std::string, std::shared_ptr<const SourceFile>> known_;
};

}  // namespace kcache
