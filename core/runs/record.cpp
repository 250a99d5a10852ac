#include "runs/record.hpp"

#include <re2/re2.h>

#include "host/usage.hpp"
#include "runs/compile_time.hpp"
#include "sys/assets.hpp"
#include "sys/directory.hpp"
#include "sys/line_reader.hpp"
#include "sys/process.hpp"
#include "sys/scratch_folder.hpp"

namespace kcache {
namespace {

std::vector<fs::path> logs_in(const fs::path& folder) {
  return is_folder(folder) ? find_logs(folder) : std::vector<fs::path>();
}

// Traces shrink to a tenth. One that is still being written, or too large to be read back, stays as it is.
std::vector<fs::path> pack_logs(std::vector<fs::path> logs, const Folder& root, const fs::path& into) {
  const Usage usage = logs.empty() ? Usage() : Usage::of(root);
  std::error_code ignored;
  for (fs::path& log : logs) {
    const bool is_ours = log.parent_path() == into;
    const auto file = InputFile::open(log);
    const fs::path packed = into / (log.filename().native() + ".gz");
    if (!file || file->size() > max_expanded_bytes || usage.is_open({log, file->status()}) ||
        !copy_gzipped(log, packed))
      continue;
    if (is_ours) fs::remove(log, ignored);
    log = packed;
  }
  fs::remove(into, ignored);  // If it is empty.
  return logs;
}

}  // namespace

Strings without_secrets(Strings command) {
  const std::string name = R"([\w.-]*(?:token|secret|password|passwd|credentials?|(?:api|access)[_-]?key))";
  static const RE2 flag("(?i)-" + name);
  static const RE2 assignment("(?i)(" + name + R"(=|-)" + name + R"( +)\S+|(://[^/\s:@]*:)[^\s@]+(@))");
  bool follows_flag = false;
  for (std::string& word : command) {
    if (std::exchange(follows_flag, RE2::FullMatch(word, flag))) word = "***";
    RE2::GlobalReplace(&word, assignment, R"(\1\2***\3)");
  }
  return command;
}

Recorded record(const RecordRequest& request, KeyPartPool* pool) {
  const std::string id = new_run_id();
  const std::string journal_name = id + ".jsonl";
  const Folder root = must(make_folder(request.root));
  const Directory journals = must(Directory::open(root, "kcache", Directory::IfMissing::create));
  must(Directory::open(root, "kcache/" + id, Directory::IfMissing::create));
  const Moment started = now();
  must(journals.append(journal_name, run_record_line("record", started, without_secrets(request.command))));

  const ScratchFolder hook;
  must(write_file(hook / "sitecustomize.py", asset("python/sitecustomize.py")));
  must(write_file(hook / "kcache-recorder", ""));
  const auto python_path = environment_variable("PYTHONPATH");
  const fs::path trace_folder = environment_variable("TORCH_TRACE").value_or(journals / id);
  Values environment{{"PYTHONPATH", hook.path().native() + (python_path ? ":" + *python_path : "")},
                     {"KCACHE_JOURNAL", journals / journal_name},
                     {"TORCH_TRACE", trace_folder}};
  if (request.sets_cache_folder) environment["TORCHINDUCTOR_CACHE_DIR"] = root.path();

  const std::vector<fs::path> earlier_logs = logs_in(trace_folder);
  const Result<int> status = run_in_foreground(request.command, environment);
  const Seconds wall_time = now() - started;
  std::vector<fs::path> logs = logs_in(trace_folder);
  std::erase_if(logs, [&](const fs::path& log) { return std::ranges::binary_search(earlier_logs, log); });
  logs = pack_logs(std::move(logs), root, journals / id);
  if (!status) {
    must(journals.remove(journal_name));
    throw Error(status.error());
  }

  Journal journal = Journal::read(read_file(journals / journal_name).value_or(""));
  journal.end = {wall_time, *status};
  Recorded recorded{*status, read_run(id, journal, logs, pool)};
  journal.end->compile_time = total_compile_time(recorded.run);
  // The program may have removed its cache; its status still counts.
  if (const Result<> ended = journals.append(journal_name, end_record_line(*journal.end)); !ended)
    recorded.run.gaps.push_back({RunGap::Sort::unread_records, ended.error().what()});
  return recorded;
}

}  // namespace kcache
