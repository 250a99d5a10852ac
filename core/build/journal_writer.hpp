#pragma once

#include <mutex>
#include <optional>
#include <string>

#include "formats/journal.hpp"
#include "sys/folder_store.hpp"
#include "sys/process.hpp"

namespace kcache {

// The journal of one run. Its file is made with the first record, so a run that compiles nothing leaves none.
class JournalWriter {
 public:
  JournalWriter(const FolderStore& root, std::string action) : root_(root), action_(std::move(action)) {}

  // Call as the compiler ends, from any thread.
  Result<> add(const std::string& key, const std::string& source_name, const Strings& argv,
               const ProcessResult& result);

  [[nodiscard]] const fs::path& root() const { return root_.path(); }
  [[nodiscard]] Seconds cumulative_time() const { return cumulative_time_; }

 private:
  const FolderStore& root_;
  std::string action_;
  std::string file_name_ = new_run_id() + ".jsonl";
  std::mutex mutex_;
  std::optional<Moment> first_start_;
  Seconds cumulative_time_{};
};

}  // namespace kcache
