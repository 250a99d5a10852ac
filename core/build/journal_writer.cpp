#include "build/journal_writer.hpp"

#include "formats/diagnostics.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

// A good build of PyTorch's headers can print a thousand lines of warnings, and a bad one must not lose its errors to
// them.
std::string worth_keeping(const ProcessResult& result) {
  const size_t room = result.ok() ? 4 << 10 : 64 << 10;
  std::string output = result.output();
  if (output.size() <= room) return output;
  const auto errors = parse_errors(output);
  const size_t start = errors.empty() ? output.size() - room : output.find(errors.front().text);
  return "[…]\n" + output.substr(start, room) + (start + room < output.size() ? "\n[…]\n" : "");
}

}  // namespace

Result<> JournalWriter::add(const std::string& key, const std::string& source_name, const Strings& argv,
                            const ProcessResult& result) {
  const Moment ended = now();
  const Moment started = ended - std::chrono::duration_cast<std::chrono::nanoseconds>(result.wall_time);
  const bool has_exited = result.ending == ProcessResult::Ending::exited;
  CompileRecord record{.entry = key,
                       .source_name = source_name,
                       .argv = argv,
                       .started = started,
                       .wall_time = result.wall_time,
                       .peak_bytes = result.peak_bytes,
                       .exit_status = has_exited ? std::optional<int64_t>(result.code) : std::nullopt,
                       .ending = result.describe_ending(),
                       .output = worth_keeping(result)};

  const std::scoped_lock lock(mutex_);
  const std::string opening = first_start_ ? "" : run_record_line(action_, started);
  first_start_ = std::min(first_start_.value_or(started), started);
  record.cumulative_time = cumulative_time_ = ended - *first_start_;
  return WritableFolder::open(root_, "kcache", WritableFolder::IfMissing::create)
      .and_then([&](const WritableFolder& directory) {
        return directory.append(file_name_, opening + compile_record_line(record));
      });
}

}  // namespace kcache
