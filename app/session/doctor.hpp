#pragma once

#include <optional>

#include "cache/snapshot.hpp"
#include "probes/probe.hpp"
#include "report/page.hpp"
#include "session/tasks.hpp"

namespace kcache::app {

// The state of the problems and toolchain views. A page is absent until its work is done.
class Doctor {
 public:
  explicit Doctor(Tasks& tasks) : tasks_(tasks) {}

  void list_problems(const SnapshotPtr& cache);

  // The text of a log, or the path of one.
  void explain(const std::string& log);

  void run_probes(ProbeRequest request);
  [[nodiscard]] bool is_probing() { return tasks_.running("probe") != nullptr; }

  std::optional<Page> problems;
  std::optional<Page> explanation;
  std::optional<Page> toolchain;
  std::string toolchain_markdown;

 private:
  Tasks& tasks_;
};

// Compiles a file of the user's through the cache, loads it, and calls `symbol` if there is one.
[[nodiscard]] Page try_source(const fs::path& cache, const fs::path& source, const std::string& symbol,
                              const std::string& python, const Monitor& monitor);

}  // namespace kcache::app
