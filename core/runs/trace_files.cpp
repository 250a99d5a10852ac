#include "runs/trace_files.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <set>

#include "sys/folder_store.hpp"
#include "sys/line_reader.hpp"

namespace kcache {
namespace {

bool is_there(const fs::path& path) {
  std::error_code ignored;
  return fs::exists(path, ignored);
}

// A path may have the separator in it too.
std::vector<fs::path> paths_in(const fs::path& trace) {
  if (is_there(trace)) return {trace};
  std::vector<fs::path> paths;
  std::string path;
  for (const std::string_view piece : split(trace.native(), trace_separator)) {
    if (!path.empty()) path += trace_separator;
    path += piece;
    if (is_there(path)) paths.emplace_back(std::exchange(path, {}));
  }
  if (!path.empty() || paths.empty())
    throw Error::format("there is no trace at {}", paths.empty() ? trace.native() : path);
  return paths;
}

bool is_compressed_name(const fs::path& file) {
  return is_one_of(file.extension().native(), {".gz", ".xz", ".zst", ".bz2"});
}

}  // namespace

bool is_trace_log(const fs::path& file) {
  if (file.filename().native().starts_with(trace_log_prefix)) return true;
  static const RE2 record(R"(V\d{4} [\d:.]+ +\d+ \S+\.py:\d+\] \{")", RE2::Latin1);
  bool has_record = false;
  const Result<> outcome = read_members(file, [&](const PackedMember& member) {
    if (!member.header().path.empty()) throw Error("an archive is no log");
    LineSplitter lines([&](std::string_view line) { has_record = has_record || RE2::PartialMatch(line, record); },
                       max_line_bytes);
    lines.feed(member.next_block());
    lines.finish();
  });
  // One that may be a log and cannot be read is for its reader to report.
  const bool is_named_like_log = file.filename().native().contains(".log");
  return has_record || (!outcome && is_named_like_log);
}

std::vector<fs::path> find_logs(const fs::path& trace) {
  std::vector<fs::path> logs;
  for (const fs::path& path : paths_in(trace)) {
    if (is_folder(path))
      logs.append_range(files_below(path) | std::views::filter(is_trace_log));
    else
      logs.push_back(path);
  }
  // So a log comes before its compressed copy.
  std::ranges::sort(logs);
  std::set<fs::path> seen;
  std::erase_if(logs, [&](const fs::path& log) {
    std::error_code ignored;
    const fs::path plain = is_compressed_name(log) ? fs::path(log).replace_extension() : log;
    const bool is_new_name = seen.insert(fs::weakly_canonical(plain, ignored)).second;
    return !is_new_name;
  });
  return logs;
}

}  // namespace kcache
