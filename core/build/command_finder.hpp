#pragma once

#include <future>
#include <mutex>
#include <optional>
#include <vector>

#include "build/command.hpp"
#include "build/proof.hpp"
#include "cache/snapshot.hpp"
#include "formats/journal.hpp"
#include "host/python.hpp"

namespace kcache {

// The compiles of an entry in the latest journal that has any, in order.
[[nodiscard]] std::vector<CompileRecord> latest_compiles(const Snapshot& cache, const Entry& entry);

// Finds the commands behind entries, and remembers what worked. Any thread may use it.
class CommandFinder {
 public:
  explicit CommandFinder(Python python) : python_(std::move(python)) {}

  // The steps that make the entry, as PyTorch or `run` took them. Empty for what no command makes.
  [[nodiscard]] std::vector<Command> commands(const Snapshot& cache, const Entry& entry);

  [[nodiscard]] const Python& python() const { return python_; }

 private:
  [[nodiscard]] std::vector<Command> cpp_command(const Snapshot& cache, const Entry& entry, const File& source,
                                                 std::string_view code);
  [[nodiscard]] std::vector<Command> npu_command(const Snapshot& cache, const Entry& entry, const File& source,
                                                 std::string_view code);
  [[nodiscard]] std::optional<HashedCommand> prove(const Snapshot& cache, const Entry& entry, const KeyProver& prover);
  [[nodiscard]] std::optional<HashedCommand> guess(const Snapshot& cache, const Entry& entry);
  [[nodiscard]] std::vector<HashedCommand> proven_so_far();
  [[nodiscard]] PythonInstall ask_install() const;
  [[nodiscard]] std::vector<HashedCommand> ask_commands() const;

  Python python_;
  std::mutex proven_mutex_;
  std::vector<HashedCommand> proven_;  // One command usually serves a whole cache.

  // Python is asked each of these once, and only those who need its answer wait for it.
  std::shared_future<PythonInstall> install_ = std::async(std::launch::deferred, [this] { return ask_install(); });
  std::shared_future<std::vector<HashedCommand>> commands_of_python_ =
      std::async(std::launch::deferred, [this] { return ask_commands(); });
};

}  // namespace kcache
