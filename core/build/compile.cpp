#include "build/compile.hpp"

#include <algorithm>
#include <cerrno>

#include "formats/diagnostics.hpp"
#include "sys/scratch_folder.hpp"

namespace kcache {

std::optional<size_t> output_position(const Strings& argv) {
  const auto tail = std::ranges::find_last(argv, "-o");
  return tail.size() < 2 ? std::nullopt : std::optional(argv.size() - tail.size() + 1);
}

Finding disk_finding(const Error& error, const fs::path& root) {
  const bool is_full = error.code() == ENOSPC || error.code() == EDQUOT;
  return {.cause = is_full ? "disk-full" : "cache-not-writable",
          .form = "error",
          .arguments = {{"error", error.what()}, {"path", root}}};
}

Found<FileLock> lock_entry(const FolderStore& root, const std::string& lock_path, Seconds time_limit,
                           const Monitor& monitor) {
  return FileLock::acquire(root, lock_path, time_limit, monitor).transform_error([&](const Error& error) -> Finding {
    if (monitor.stop.stop_requested()) return {.cause = "compile-interrupted", .form = "cancelled-wait"};
    if (error.code() != EWOULDBLOCK) return disk_finding(error, root.path());
    return {.cause = "lock-stuck",
            .form = "waited",
            .arguments = {{"wait", time_limit}, {"error", error.what()}, {"path", root.path() / lock_path}},
            .file = lock_path};
  });
}

Found<void> compile(const CompileJob& job, const WritableFolder& directory, JournalWriter& journal,
                    const Monitor& monitor) {
  const size_t position = output_position(job.argv).value_or(0);
  const std::string temporary = WritableFolder::temporary_name();
  Strings argv = job.argv;
  argv.at(position) = directory / temporary;
  argv.append_range(job.extra_words);

  const ScratchFolder scratch;  // A compiler that is killed leaves its own temporary files.
  const ProcessResult result = run_process(
      argv,
      {.environment = {{"TMPDIR", scratch.path()}, {"LC_ALL", "C"}}, .time_limit = job.time_limit, .monitor = monitor});
  const bool has_output = result.ok() && directory.status(temporary);
  Result<> stored = has_output && job.keeps_output
                        ? directory.rename(temporary, std::string(file_name(job.argv[position])))
                        : directory.remove(temporary);
  if (result.ending != ProcessResult::Ending::cancelled) {
    if (const Result<> recorded = journal.add(job.key, job.source_name, job.argv, result); stored) stored = recorded;
  }

  using enum ProcessResult::Ending;
  if (!result.ok()) {
    Finding finding =
        compile_finding(result.output(), fmt::format("{} {}", file_name(argv.front()), result.describe_ending()));
    if (!job.source_name.empty()) finding.arguments["own_source"] = job.source_name;
    if (result.ending == timed_out) trace_back(finding, "compiler-hung");
    if (result.ending == cancelled) trace_back(finding, "compile-interrupted");
    return std::unexpected(std::move(finding));
  }
  if (!has_output)
    return std::unexpected(
        Finding{.cause = "compiler-incomplete", .form = "no-output", .arguments = {{"program", argv.front()}}});
  return on_disk(stored, journal.root());
}

}  // namespace kcache
