#include "runs/open_recording.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "formats/secret_files.hpp"
#include "host/usage.hpp"
#include "sys/line_reader.hpp"
#include "sys/parallel.hpp"

namespace kcache {
namespace {

// Whoever may compile into a shared cache may record there too.
Result<WritableFolder> open_journals(const FolderStore& root) {
  struct stat status{};
  if (fstat(root.fd(), &status) == 0 && mkdirat(root.fd(), "kcache", 0700) == 0)
    fchmodat(root.fd(), "kcache", status.st_mode & ALLPERMS, 0);
  return WritableFolder::open(root, "kcache", WritableFolder::IfMissing::create);
}

// Traces shrink to a tenth, but there is a limit to what is unpacked again.
Result<fs::path> pack_log(const fs::path& log, uint64_t bytes, const fs::path& folder) {
  const bool is_packed = log.extension() == ".gz";
  const std::string suffix = bytes <= max_expanded_bytes || is_packed ? ".gz" : "";
  const fs::path temporary = folder / (WritableFolder::temporary_name() + suffix);
  fs::path packed = folder / ((is_packed ? log.stem() : log.filename()).native() + suffix);
  Result<> outcome = write_blanked_trace(log, temporary);
  if (outcome && rename(temporary.c_str(), packed.c_str()) != 0) outcome = fail_errno("write", packed.native());
  if (!outcome) unlink(temporary.c_str());
  return outcome.transform([&] { return packed; });
}

}  // namespace

Result<OpenRecording> OpenRecording::begin(const fs::path& root, const std::string& id, std::string_view text) {
  Result<FolderStore> folder = make_folder(root);
  const Result<WritableFolder> journals = folder.and_then(open_journals);
  if (!journals) return std::unexpected(journals.error());

  const std::string name = id + ".jsonl";
  Fd file(openat(journals->fd(), name.c_str(), O_RDWR | O_APPEND | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, 0600));
  if (!file) return fail_errno("write", (*journals / name).native());
  flock(file.get(), LOCK_EX);
  OpenRecording recording(*std::move(folder), id, std::move(file));

  mkdirat(journals->fd(), id.c_str(), 0700);
  const Result<WritableFolder> traces =
      WritableFolder::open(recording.root_, "kcache/" + id, WritableFolder::IfMissing::create);
  if (traces) fchmod(traces->fd(), 0700);  // PyTorch may have made it anew.
  const Result<> outcome = traces.and_then([&](const WritableFolder&) { return recording.append(text); });
  if (outcome) return recording;
  recording.discard();
  return std::unexpected(outcome.error());
}

bool OpenRecording::is_in_place() const {
  struct stat ours{};
  struct stat named{};
  return fstat(journal_.get(), &ours) == 0 && lstat(journal().c_str(), &named) == 0 && ours.st_ino == named.st_ino;
}

std::string OpenRecording::text() const {
  const auto file = InputFile::adopt(Fd(fcntl(journal_.get(), F_DUPFD_CLOEXEC, 0)), journal().native());
  return file.and_then(&InputFile::read_all).value_or("");
}

Result<> OpenRecording::append(std::string_view text) const {
  errno = ENOSPC;  // Unless the write says why it was short.
  if (write(journal_.get(), text.begin(), text.size()) != std::ssize(text))
    return fail_errno("write", journal().native());
  return {};
}

std::vector<fs::path> OpenRecording::pack(std::vector<fs::path> logs) const {
  const Usage usage = logs.empty() ? Usage() : Usage::of(root_);
  mkdir(trace_folder().c_str(), 0700);
  parallel_for(logs.size(), usable_cores(), {}, [&](size_t index) {
    fs::path& log = logs[index];
    const bool is_ours = log.parent_path() == trace_folder();
    const auto file = InputFile::open(log);
    if (!file || (is_ours && usage.is_open({log, file->status()}))) return;  // A process of the job lives on.
    const Result<fs::path> packed = pack_log(log, file->size(), trace_folder());
    if (packed && is_ours && *packed != log) unlink(log.c_str());
    log = packed.value_or(log);
  });
  rmdir(trace_folder().c_str());  // If it is empty.
  return logs;
}

void OpenRecording::discard() const {
  unlink(journal().c_str());
  rmdir(trace_folder().c_str());
}

}  // namespace kcache
