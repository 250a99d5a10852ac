// The files of a recording while they are written: kcache/<run>.jsonl, and the traces in kcache/<run>/.
#pragma once

#include "sys/writable_folder.hpp"

namespace kcache {

// They are for their owner alone. The journal is locked for as long as this lives.
class OpenRecording {
 public:
  // Makes the cache's folder too, if need be. A journal of that id is replaced.
  [[nodiscard]] static Result<OpenRecording> begin(const fs::path& root, const std::string& id, std::string_view text);

  [[nodiscard]] const fs::path& root() const { return root_.path(); }
  [[nodiscard]] fs::path journal() const { return root() / "kcache" / (id_ + ".jsonl"); }
  [[nodiscard]] fs::path trace_folder() const { return root() / "kcache" / id_; }

  // False once the job has removed the journal, as it does when it empties its cache.
  [[nodiscard]] bool is_in_place() const;
  // Even then.
  [[nodiscard]] std::string text() const;

  [[nodiscard]] Result<> append(std::string_view text) const;

  // Gives the gzipped copies, with no secrets, that take the logs' place. A log that cannot be packed stands for
  // itself.
  [[nodiscard]] std::vector<fs::path> pack(std::vector<fs::path> logs) const;

  void discard() const;

 private:
  OpenRecording(FolderStore root, std::string id, Fd journal)
      : root_(std::move(root)), id_(std::move(id)), journal_(std::move(journal)) {}

  FolderStore root_;
  std::string id_;
  Fd journal_;
};

}  // namespace kcache
