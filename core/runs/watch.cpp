#include "runs/watch.hpp"

#include <sys/inotify.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

#include "formats/key.hpp"
#include "host/usage.hpp"
#include "sys/lock.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

fs::path process_folder(pid_t pid) { return fs::path("/proc") / std::to_string(pid); }

Strings process_words(pid_t pid) {
  const std::string text = read_system_file(process_folder(pid) / "cmdline");
  const auto words = split(text, '\0');
  return {words.begin(), words.end()};
}

LiveProcess describe_process(pid_t pid) {
  Strings words = process_words(pid);
  words.resize(std::min<size_t>(words.size(), 2));
  for (std::string& word : words) word = std::string(file_name(word));
  if (words.size() == 2 && !words[1].ends_with(".py")) words.pop_back();
  return {pid, join_words(words)};
}

struct ProcessStatus {
  pid_t parent = 0;
  Seconds age{};
};

ProcessStatus process_status(pid_t pid) {
  const std::string text = read_system_file(process_folder(pid) / "stat");
  const auto fields = split(std::string_view(text).substr(text.rfind(')') + 1), ' ');
  if (fields.size() < 20) return {};
  timespec uptime{};
  clock_gettime(CLOCK_BOOTTIME, &uptime);
  const double started = parse_number<double>(fields[19]).value_or(0) / static_cast<double>(sysconf(_SC_CLK_TCK));
  return {parse_number<pid_t>(fields[1]).value_or(0),
          Seconds(static_cast<double>(uptime.tv_sec) + static_cast<double>(uptime.tv_nsec) / 1e9 - started)};
}

std::vector<LiveCompile> running_compilers(const Store& root) {
  std::error_code ignored;
  std::map<pid_t, LiveCompile> found;
  for (const pid_t pid : process_ids()) {
    const Strings words = process_words(pid);
    const auto flag = std::ranges::find(words, "-o");
    if (flag == words.end() || flag + 1 == words.end()) continue;
    const ProcessStatus status = process_status(pid);
    const auto source = std::ranges::find_if(words, [&](const std::string& word) {
      if (!is_key(file_name(word).substr(0, key_length))) return false;
      return fs::equivalent(fs::path(word).parent_path().parent_path(), root.path(), ignored) ||
             (word.contains("/precompiled_headers/") && has_as_cache(pid, root.path()));
    });
    const bool is_triton = file_name(words.front()).starts_with("ptxas") && has_as_cache(pid, root.path());
    if (source == words.end() && !is_triton) continue;
    found[pid] = {describe_process(pid), describe_process(status.parent),
                  is_triton ? "" : std::string(file_name(*source).substr(0, key_length)), status.age};
  }
  std::vector<LiveCompile> drivers;
  for (const LiveCompile& compile : found | std::views::values) {
    if (!found.contains(compile.owner.pid)) drivers.push_back(compile);
  }
  std::ranges::sort(drivers, std::greater(), &LiveCompile::age);
  return drivers;
}

bool is_sleeping_job(pid_t pid, const fs::path& root) {
  std::error_code error;
  bool sleeps = false;
  for (fs::directory_iterator task(process_folder(pid) / "task", error); !error && task != fs::directory_iterator();
       task.increment(error))
    sleeps |= read_system_file(task->path() / "wchan").contains("nanosleep");
  return sleeps && has_as_cache(pid, root) && has_text(read_system_file(process_folder(pid) / "maps"), "/libtorch");
}

// Waiting shows as the lock file being opened, or in the kernel's own table.
void find_waiters(const Store& root, std::vector<LiveLock>& locks) {
  const Fd events(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  std::map<int, LiveLock*> watched;
  for (LiveLock& lock : locks)
    watched[inotify_add_watch(events.get(), (root.path() / key_lock(lock.key)).c_str(), IN_CLOSE_WRITE)] = &lock;
  std::this_thread::sleep_for(std::chrono::milliseconds(120));
  for (inotify_event event{}; read(events.get(), &event, sizeof event) > 0;) {
    if (const auto lock = watched.find(event.wd); lock != watched.end()) lock->second->is_awaited = true;
  }
  if (std::ranges::none_of(locks, &LiveLock::is_awaited)) return;
  for (const pid_t pid : process_ids()) {
    if (!is_sleeping_job(pid, root.path())) continue;
    for (LiveLock& lock : locks) {
      if (lock.is_awaited && lock.holder.pid != pid) lock.likely_waiters.push_back(describe_process(pid));
    }
  }
}

}  // namespace

LiveWork look_at_processes(const Store& root) {
  LiveWork work{live_functions(root), running_compilers(root)};
  const auto holders = lock_holders();
  const auto folder = holders.empty() ? fail("no lock is held") : Folder::open(root.path() / "locks");
  if (!folder) return work;
  std::mutex mutex;
  folder->walk({}, [&](const Listing& listing) {
    const std::scoped_lock guard(mutex);
    for (const File& file : listing.files) {
      const auto holder = holders.find(file.status.inode);
      if (holder != holders.end() && is_locked(*folder, file.path))
        work.locks.push_back({replace_all(file.path, ".lock", ""), describe_process(holder->second)});
    }
  });
  if (!work.locks.empty()) find_waiters(root, work.locks);
  return work;
}

}  // namespace kcache
