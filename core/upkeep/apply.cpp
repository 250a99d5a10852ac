#include "upkeep/apply.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>

#include "formats/key.hpp"
#include "formats/triton_build.hpp"
#include "sys/file_lock.hpp"
#include "sys/hash.hpp"

namespace kcache {
namespace {

using Verdict = Result<std::optional<SkipReason>>;

std::string name_of_file(const File& file) { return std::string(file.name()); }

// Where its lock is, or would be if a job had taken it since the scan. Empty for a kind that has none.
std::string lock_path_of(const Entry& entry) {
  if (const File* lock = entry.lock_file()) return lock->path;
  if (entry.kind == Kind::extension) return entry.area + entry.key + "/lock";
  return is_native(entry.kind) ? entry.area + key_lock(entry.key) : "";
}

class Applier {
 public:
  Applier(const Snapshot& cache, const Plan& plan) : cache_(cache), plan_(plan), usage_(Usage::of(cache.root)) {}

  Verdict carry_out(const Step& step) {
    const Entry& entry = cache_[step.entry];
    const std::string lock_path = lock_path_of(entry);
    std::optional<FileLock> lock;
    if (!lock_path.empty() && status_now(lock_path)) {
      auto taken = FileLock::acquire(cache_.root.folder(), lock_path, Seconds(0));
      if (!taken)
        return taken.error().code() == EWOULDBLOCK ? Verdict(SkipReason::locked) : std::unexpected(taken.error());
      if (!entry.lock_file()) return SkipReason::changed;
      lock = *std::move(taken);
    }
    if (const auto reason = plan_.purpose == Plan::Purpose::repair ? std::nullopt : why_busy(entry, usage_))
      return reason;
    if (!std::ranges::all_of(entry.files, [&](const File& file) { return is_unchanged(entry, file); }))
      return SkipReason::changed;

    for (const Restoration& restoration : step.restorations) {
      const auto written = WritableFolder::open(cache_.root.folder(), parent_path(restoration.path))
                               .and_then([&](const WritableFolder& directory) {
                                 return directory.write(std::string(file_name(restoration.path)), restoration.content);
                               });
      if (!written) return std::unexpected(written.error());
    }
    if (const File* group = step.strips_ir ? group_of(entry) : nullptr) {
      const auto shorter = cache_.root.read(group->path).and_then(group_without_later_ir);
      if (!shorter) return SkipReason::unknown;
      if (const Result<> written = rewrite(*group, *shorter); !written) return std::unexpected(written.error());
    }
    return (is_one_directory(entry.kind) && step.is_whole ? remove_directory(step) : remove_files(step)).transform([] {
      return std::optional<SkipReason>();
    });
  }

  // A job may have started since the plan was made. A folder that is no longer empty stays by itself.
  [[nodiscard]] Strings remove_folders() const {
    Strings removed;
    if (plan_.folders.empty() || Usage::of(cache_.root).may_have_job()) return removed;
    for (const std::string& folder : plan_.folders) {
      if (remove_if_empty(folder)) removed.push_back(folder);
    }
    return removed;
  }

 private:
  [[nodiscard]] static const File* group_of(const Entry& build) {
    const auto group = std::ranges::find_if(build.files, is_marker);
    return group == build.files.end() ? nullptr : &*group;
  }

  // The new file has the owner, mode and times of the old one, so that the change does not count as a use.
  [[nodiscard]] Result<> rewrite(const File& file, std::string_view content) const {
    const auto directory = WritableFolder::open(cache_.root.folder(), parent_path(file.path));
    if (!directory) return std::unexpected(directory.error());
    const std::string name = name_of_file(file);
    struct stat old{};
    if (fstatat(directory->fd(), name.c_str(), &old, AT_SYMLINK_NOFOLLOW) != 0) return fail_errno("read", file.path);
    const auto fill = [&](const OutputFile& output) {
      output.set_mode(old.st_mode & ACCESSPERMS);
      return output.write(0, content);
    };
    if (Result<> written = directory->write(name, fill, S_IRUSR | S_IWUSR); !written) return written;
    utimensat(directory->fd(), name.c_str(), std::array{old.st_atim, old.st_mtim}.data(), AT_SYMLINK_NOFOLLOW);
    std::ignore = fchownat(directory->fd(), name.c_str(), old.st_uid, old.st_gid, AT_SYMLINK_NOFOLLOW);
    return {};
  }

  [[nodiscard]] std::optional<FileStatus> status_now(std::string_view path) const {
    const auto directory = WritableFolder::open(cache_.root.folder(), parent_path(path));
    return directory ? directory->status(std::string(file_name(path))) : std::nullopt;
  }

  // For a prune, a read since the scan is a use. The user who names an entry does not mind one.
  [[nodiscard]] bool is_unchanged(const Entry& entry, const File& file) const {
    auto status = status_now(file.path);
    if (!status) return false;
    if (plan_.purpose != Plan::Purpose::prune || entry.lock_file()) status->accessed = file.status.accessed;
    return *status == file.status;
  }

  // Key folders and lock files stay: PyTorch makes a folder and writes into it in two steps, and two processes can hold
  // a lock whose file was unlinked. A temporary folder and a recording's have only one writer.
  [[nodiscard]] Result<> remove_files(const Step& step) const {
    const Entry& entry = cache_[step.entry];
    // What says that an entry is complete goes first, and its source last.
    std::vector<const File*> order = step.removals;
    std::ranges::stable_sort(order, {}, [&](const File* file) {
      return is_marker(*file) ? 0 : file == entry.source_file() ? 2 : 1;
    });
    for (const File* file : order) {
      const auto directory = WritableFolder::open(cache_.root.folder(), parent_path(file->path));
      if (auto removed =
              directory.and_then([&](const WritableFolder& open) { return open.remove(name_of_file(*file)); });
          !removed)
        return removed;
      if (file == entry.source_file())
        unlinkat(directory->fd(), (fs::path(file->name()).stem().native() + "_CxxBuild").c_str(), AT_REMOVEDIR);
      const std::string_view folder = parent_path(file->path);
      if (file_name(folder).starts_with("tmp.") || (entry.kind == Kind::journal && file_name(folder) == entry.key))
        std::ignore = remove_if_empty(folder);
    }
    return {};
  }

  // Whether it is gone now.
  [[nodiscard]] bool remove_if_empty(std::string_view path) const {
    const auto parent = WritableFolder::open(cache_.root.folder(), parent_path(path));
    if (!parent) return parent.error().code() == ENOENT;
    return unlinkat(parent->fd(), std::string(file_name(path)).c_str(), AT_REMOVEDIR) == 0 || errno == ENOENT;
  }

  // A program makes a build that is absent, but never one that is half there. So the directory is renamed away first,
  // unless that would take something else along.
  [[nodiscard]] Result<> remove_directory(const Step& step) const {
    const std::string_view path = parent_path(step.removals.front()->path);
    std::error_code ignored;
    if (std::cmp_not_equal(std::ranges::distance(fs::directory_iterator(cache_.root.path() / path, ignored)),
                           step.removals.size()))
      return remove_files(step);

    const std::string name = WritableFolder::temporary_folder_name();
    const std::string moved = fs::path(parent_path(path)) / name;
    Result<> result =
        WritableFolder::open(cache_.root.folder(), parent_path(path)).and_then([&](const WritableFolder& parent) {
          return parent.rename(std::string(file_name(path)), name);
        });
    const auto directory = result.and_then([&] { return WritableFolder::open(cache_.root.folder(), moved); });
    if (!directory) return std::unexpected(directory.error());
    for (const File* file : step.removals) {
      if (result) result = directory->remove(name_of_file(*file));
    }
    std::ignore = remove_if_empty(moved);
    return result;
  }

  const Snapshot& cache_;
  const Plan& plan_;
  Usage usage_;
};

// An archive or a server has no locks, and no file that could be half gone.
Outcome apply_at_once(const Store& store, const Plan& plan) try {
  store.remove(std::vector(std::from_range, plan.steps | std::views::transform(&Step::removals) | std::views::join));
  return {plan};
} catch (const Error& error) {
  return {{.purpose = plan.purpose, .meets_limits = false}, error};
}

}  // namespace

Outcome apply(const Snapshot& cache, const Plan& plan, const Monitor& monitor) {
  if (!cache.root.is_folder()) return apply_at_once(cache.root, plan);
  Outcome outcome{.done = {.purpose = plan.purpose,
                           .skipped = plan.skipped,
                           .meets_limits = plan.meets_limits,
                           .obstacles = plan.obstacles}};
  Applier applier(cache, plan);
  std::vector<bool> is_needed(cache.entries.size());
  for (const auto [number, step] : std::views::enumerate(plan.steps)) {
    if (monitor.stop.stop_requested()) outcome.error = Error("cancelled");
    if (outcome.error) break;
    monitor.progress(static_cast<size_t>(number), plan.steps.size());

    const Verdict verdict = is_needed[step.entry] ? Verdict(SkipReason::in_use) : applier.carry_out(step);
    if (!verdict) {
      outcome.error = verdict.error();
    } else if (const std::optional<SkipReason> reason = *verdict) {
      outcome.done.skipped.push_back({step.entry, *reason});
      if (plan.purpose == Plan::Purpose::repair) continue;
      for (const EntryIndex used : cache.reached_from(cache[step.entry].uses)) is_needed[used] = true;
    } else {
      outcome.done.steps.push_back(step);
    }
  }
  if (!outcome.error) outcome.done.folders = applier.remove_folders();
  outcome.done.meets_limits &=
      outcome.done.steps.size() == plan.steps.size() && outcome.done.folders.size() == plan.folders.size();
  return outcome;
}

}  // namespace kcache
