#pragma once

#include <functional>
#include <optional>

#include "cache/scan.hpp"
#include "diagnose/diagnose.hpp"
#include "report/page.hpp"
#include "runs/run.hpp"
#include "session/demo.hpp"
#include "session/launch.hpp"
#include "sys/json.hpp"
#include "sys/scratch_folder.hpp"

namespace kcache::cli {

enum class Exit : uint8_t { done, at_fault, wrong_call };

// What every command needs: the cache, and a way to answer.
class Context {
 public:
  Context(const app::Launch& launch, bool wants_json);
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  ~Context();

  // For a command that writes into the cache or looks at its locks. Throws for an archive or a server.
  [[nodiscard]] const fs::path& root() const;
  [[nodiscard]] const fs::path& source_root() const { return request_.source_root; }
  [[nodiscard]] const fs::path& location() const { return request_.root; }  // Of any sort of store.
  [[nodiscard]] const std::string& python() const { return python_; }
  [[nodiscard]] bool wants_json() const { return wants_json_; }

  [[nodiscard]] bool is_default_root() const { return is_default_root_; }
  [[nodiscard]] const RunChoice& run_choice() const { return run_choice_; }

  // The run that the command line chose, or else the latest recording, or null. The answer then says which it was.
  [[nodiscard]] RunPtr run(KeyPartPool* pool = nullptr);
  void skip_rehearsals() { run_choice_.skips_rehearsals = true; }
  [[nodiscard]] Json about_run() const;  // Those members of an answer.
  [[nodiscard]] Evidence evidence(const Run* run, KeyPartPool& pool);

  // See ScanRequest. It counts only before the first `cache`.
  void must_read(std::string start_of_id) { request_.must_read = std::move(start_of_id); }

  void ask_about_one_run() {
    must_read("");
    request_.skims_old_recordings = true;
  }

  // Scans on the first call.
  const Snapshot& cache();
  [[nodiscard]] std::vector<EntryIndex> select(const Strings& selectors);

  void answer(Json json, const app::Page& page) const;

  // A line for a person at a terminal, on standard error, where no script sees it.
  void hint(std::string_view text) const;

  // "kcache why --cache-dir c --trace t": a command on the same cache and run as this one.
  [[nodiscard]] std::string command_line(std::string_view command) const;

  // Shows progress on a terminal, once the work has taken a moment.
  [[nodiscard]] Monitor progress(std::string label, const std::stop_token& stop = {}) const;
  void show_status(std::string_view text) const;  // The same, for a line that the caller words.
  void end_progress() const;

 private:
  std::optional<app::Demo> demo_;
  std::optional<ScratchFolder> empty_cache_;
  ScanRequest request_;
  RunChoice run_choice_;
  std::string python_;
  bool is_default_root_;
  bool wants_json_;
  SnapshotPtr cache_;
  std::optional<RunPtr> run_;  // Once it was asked for.
};

void print_json(Json json);

}  // namespace kcache::cli
