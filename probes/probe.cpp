#include "probes/probe.hpp"

#include <algorithm>
#include <future>

#include "diagnose/complete.hpp"
#include "probes/check.hpp"

namespace kcache {
namespace {

using Clock = std::chrono::steady_clock;

struct Check {
  std::string_view id;
  CheckResult (*run)(const CheckContext&);
};

constexpr auto checks = std::to_array<Check>({{"cache-dir", check_cache_dir},
                                              {"compiler", check_compiler},
                                              {"isa", check_isa},
                                              {"openmp", check_openmp},
                                              {"python", check_python},
                                              {"torch-isa", check_torch_isa},
                                              {"triton", check_triton},
                                              {"cuda", check_cuda},
                                              {"cutlass", check_cutlass},
                                              {"npu", check_npu},
                                              {"remote-cache", check_remote_cache}});

// After its time is up, a check gets this long to stop its processes and clean up.
constexpr auto grace = std::chrono::seconds(3);

// On a thread that can be left behind: a call into a dead network mount never returns.
std::future<CheckResult> start(const Check& check, const ProbeRequest& request, const std::stop_token& stop) {
  std::packaged_task<CheckResult()> task([&check, request, stop] {
    const Clock::time_point begun = Clock::now();
    CheckResult result;
    try {
      result = check.run(CheckContext(request, stop));
    } catch (const std::exception& error) {
      result = failed({.cause = "check-failed", .form = "error", .arguments = {{"error", error.what()}}});
    }
    result.time = Clock::now() - begun;
    if (stop.stop_requested()) result = {};
    return result;
  });
  std::future<CheckResult> result = task.get_future();
  std::thread(std::move(task)).detach();
  return result;
}

}  // namespace

Strings check_ids() {
  Strings ids;
  for (const Check& check : checks) ids.emplace_back(check.id);
  return ids;
}

std::vector<CheckResult> probe(const ProbeRequest& request, const Monitor& monitor) {
  std::stop_source stop;
  std::vector<std::pair<const Check*, std::future<CheckResult>>> running;
  for (const Check& check : checks) {
    if (request.only.empty() || std::ranges::contains(request.only, check.id))
      running.emplace_back(&check, start(check, request, stop.get_token()));
  }

  const Clock::time_point begun = Clock::now();
  const auto has_ended = [](const auto& check) {
    return check.second.wait_for(Clock::duration()) == std::future_status::ready;
  };
  for (const auto& check : running) {
    while (check.second.wait_for(std::chrono::milliseconds(50)) != std::future_status::ready &&
           !stop.stop_requested()) {
      monitor.progress(static_cast<size_t>(std::ranges::count_if(running, has_ended)), running.size());
      if (monitor.stop.stop_requested() || Clock::now() - begun > request.time_limit) stop.request_stop();
    }
  }

  std::vector<CheckResult> results;
  const Clock::time_point last_moment = Clock::now() + grace;
  for (auto& [check, future] : running) {
    CheckResult result = future.wait_until(last_moment) == std::future_status::ready ? future.get() : CheckResult();
    if (result.detail.empty()) {
      result =
          failed({.cause = "check-failed", .form = "timed-out", .arguments = {{"time_limit", request.time_limit}}});
      result.time = request.time_limit;
    }
    result.id = check->id;
    if (result.finding) complete_findings({&*result.finding, 1}, request.cache);
    results.push_back(std::move(result));
  }
  monitor.throw_if_stopped();
  return results;
}

}  // namespace kcache
