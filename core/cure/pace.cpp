#include "cure/pace.hpp"

#include <algorithm>
#include <ranges>

namespace kcache {
namespace {

constexpr size_t min_pairs = 2;
constexpr size_t min_pairs_for_gain = 20;  // The calls just after a compile are slow, and a cure leaves fewer of those.
constexpr double noise_in_pace = 1.05;
constexpr Seconds min_change_in_pace{1e-4};

using CallList = std::vector<ObservedCall>;
using TimesByFunction = std::map<std::string, std::vector<double>>;

// Of an even number, the lower of the middle two: the first call after a compile is often slow.
double quantile(std::vector<double> values, double share) {
  std::ranges::sort(values);
  return values[static_cast<size_t>(share * static_cast<double>(values.size() - 1))];
}

Seconds typical_time(const TimesByFunction& times) {
  double sum = 0;
  size_t count = 0;
  for (const std::vector<double>& seconds : times | std::views::values) {
    sum += quantile(seconds, 0.5) * static_cast<double>(seconds.size());
    count += seconds.size();
  }
  return Seconds(sum / static_cast<double>(count));
}

}  // namespace

std::optional<Seconds> steady_call_time(const ObservedCalls& calls) {
  std::optional<Seconds> slowest;
  for (const CallList& of_process : calls | std::views::values) {
    TimesByFunction times;
    for (const ObservedCall& call : of_process) {
      if (!call.has_compiled) times[call.function].push_back(call.time.count());
    }
    if (!times.empty()) slowest = std::max(slowest.value_or(Seconds(0)), typical_time(times));
  }
  return slowest;
}

std::optional<double> slowdown_between(const ObservedCalls& before, const ObservedCalls& after) {
  TimesByFunction times_before;
  TimesByFunction times_after;
  std::map<std::string, std::vector<double>> ratios;
  for (const auto& [process, calls] : before) {
    if (!after.contains(process)) continue;
    for (const auto [one, other] : std::views::zip(calls, after.at(process))) {
      if (one.has_compiled || other.has_compiled || one.time <= Seconds(0)) continue;
      times_before[one.function].push_back(one.time.count());
      times_after[one.function].push_back(other.time.count());
      ratios[one.function].push_back(other.time / one.time);
    }
  }
  // Three quarters of some function's calls must agree.
  const auto has_changed = [](const std::vector<double>& all) {
    const bool is_slower = all.size() >= min_pairs && quantile(all, 0.25) > noise_in_pace;
    const bool is_faster = all.size() >= min_pairs_for_gain && quantile(all, 0.8) < 1 / noise_in_pace;
    return is_slower || is_faster;
  };
  if (std::ranges::none_of(ratios | std::views::values, has_changed)) return std::nullopt;

  const Seconds old_time = typical_time(times_before);
  const Seconds new_time = typical_time(times_after);
  const double ratio = new_time / old_time;
  const bool is_noise = std::max(ratio, 1 / ratio) < noise_in_pace || abs(new_time - old_time) < min_change_in_pace;
  return is_noise ? std::nullopt : std::optional(ratio);
}

Seconds time_in_calls(const ObservedCalls& calls) {
  Seconds slowest{};
  for (const CallList& of_process : calls | std::views::values) {
    const auto times = of_process | std::views::transform(&ObservedCall::time);
    slowest = std::max(slowest, std::ranges::fold_left(times, Seconds(0), std::plus()));
  }
  return slowest;
}

bool keeps_compiling(const ObservedCalls& calls) {
  return std::ranges::any_of(calls | std::views::values, [](const CallList& of_process) {
    const auto compiling = std::ranges::count(of_process, true, &ObservedCall::has_compiled);
    return of_process.size() > 2 && of_process.back().has_compiled && 2 * compiling > std::ssize(of_process);
  });
}

void keep_shorter_times(ObservedCalls& calls, const ObservedCalls& again) {
  for (auto& [process, of_process] : calls) {
    if (!again.contains(process)) continue;
    for (auto [call, other] : std::views::zip(of_process, again.at(process)))
      call.time = std::min(call.time, other.time);
  }
}

}  // namespace kcache
