#include "runs/watch.hpp"

#include <algorithm>

#include "formats/key.hpp"
#include "host/usage.hpp"
#include "sys/lock.hpp"
#include "sys/platform.hpp"
#include "sys/process_table.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

LiveProcess describe_process(pid_t pid) {
  Strings words = process_words(pid);
  words.resize(std::min<size_t>(words.size(), 2));
  for (std::string& word : words) word = std::string(file_name(word));
  if (words.size() == 2 && !words[1].ends_with(".py")) words.pop_back();
  return {pid, join_words(words)};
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
  return has_sleeping_thread(pid) && has_as_cache(pid, root) && has_loaded_pytorch(pid);
}

// Waiting shows as the lock file being opened again and again.
void find_waiters(const Store& root, std::vector<LiveLock>& locks) {
  std::vector<fs::path> files;
  for (const LiveLock& lock : locks) files.push_back(root.path() / key_lock(lock.key));
  for (const size_t position : files_closed_within(std::chrono::milliseconds(120), files))
    locks[position].is_awaited = true;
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
  const auto folder = holders.empty() ? fail("no lock is held") : FolderStore::open(root.path() / "locks");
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
