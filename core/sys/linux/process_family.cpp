#include "sys/process_family.hpp"

#include <csignal>
#include <thread>

#include "sys/process_table.hpp"

namespace kcache {
namespace {

constexpr std::string_view family_variable = "KCACHE_REHEARSAL";
constexpr int max_rounds = 100;

constexpr const char* kill_family_script =
    R"(for file in $(grep -lxzF -- "$1" /proc/[0-9]*/environ); do file=${file#/proc/}; kill -9 "${file%/*}"; done)";

}  // namespace

ProcessFamily::ProcessFamily(std::string mark)
    : mark_(std::move(mark)), watchdog_(kill_family_script, fmt::format("{}={}", family_variable, mark_)) {}

// A member may start another before it dies.
ProcessFamily::~ProcessFamily() {
  for (int round = 0; round < max_rounds; ++round) {
    std::vector<pid_t> members = process_ids();
    std::erase_if(members, [&](pid_t pid) { return process_variable(pid, family_variable) != mark_; });
    if (members.empty()) return;
    for (const pid_t pid : members) kill(pid, SIGKILL);
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

Values ProcessFamily::environment() const {
  // Without the second, the package setproctitle overwrites the variables of a process that it renames.
  return {{std::string(family_variable), mark_}, {"SPT_NOENV", "1"}};
}

}  // namespace kcache
