#include "cure/payback.hpp"

#include <cmath>
#include <ranges>

#include "cache/scan.hpp"
#include "cure/attempt.hpp"

namespace kcache {
namespace {

constexpr double least_speedup = 1.03;
constexpr double most_of_it = 0.5;
constexpr double much_of_it = 0.3;

// Of the first process that timed any.
void take_timings(const Rehearsal& rehearsal, Payback& payback, Profile& profile) {
  for (const std::vector<Json>& notes : rehearsal.notes | std::views::values) {
    std::map<std::string, size_t> calls;
    std::map<std::string, const Json*> timings;
    for (const Json& note : notes) {
      const std::string type = text_member(note, "type");
      if (type == "call") ++calls[text_member(note, "function")];
      if (type == "timing") timings[text_member(note, "function")] = &note;
    }
    for (const auto& [name, note] : timings) {
      const auto time = [&](std::string_view way) { return Seconds(number_member(*note, way).value_or(0)); };
      payback.functions.push_back({name, calls[name], time("compiled"), time("eager")});
      profile.read(fs::path(text_member(*note, "profile")));
    }
    if (!timings.empty()) return;
  }
}

TimedFunction mean_call(std::span<const TimedFunction> functions) {
  TimedFunction mean{functions.size() == 1 ? functions.front().name : "The job"};
  for (const TimedFunction& function : functions) {
    mean.calls += function.calls;
    mean.compiled += function.compiled * function.calls;
    mean.eager += function.eager * function.calls;
  }
  mean.compiled /= static_cast<double>(mean.calls);
  mean.eager /= static_cast<double>(mean.calls);
  return mean;
}

void say_why(Finding& finding, const Payback& payback) {
  const RunTimes& times = payback.times;
  const auto say = [&](const char* remark, double share) {
    finding.remarks = {remark};
    finding.arguments["share"] = fmt::format("{:.0f}%", 100 * share);
  };
  Seconds in_calls{};
  for (const TimedFunction& function : payback.functions) in_calls += function.compiled;
  if (times.kernels.empty() || times.total <= Seconds(0)) return;
  const TimedKernel& slowest = times.kernels.front();
  if (!times.lines.empty()) finding.place = times.lines.front().line;

  // On a CPU the profiler slows a short call down.
  const Seconds in_kernels = times.total - times.time_in(KernelSort::overhead);
  if (const double share = in_kernels / std::max(in_calls, times.total); share < most_of_it)
    return say(times.is_on_device ? "launch-bound" : "overhead-bound", share);
  if (const double share = times.time_in(KernelSort::library) / times.total; share > most_of_it)
    return say("library-bound", share);
  if (const double share = times.time_in(KernelSort::uncompiled) / times.total; share > much_of_it)
    return say("mostly-uncompiled", share);
  finding.arguments["kernel"] = slowest.name;
  if (const double share = slowest.spent.time / times.total; !slowest.entry.empty() && share > much_of_it)
    say("slow-kernel", share);
}

std::optional<Finding> why_it_does_not_pay(const Payback& payback) {
  const TimedFunction& mean = payback.mean;
  const auto in_words = [](Seconds time) { return format_milliseconds(1000 * time.count()); };
  Finding finding{
      .cause = "not-faster",
      .arguments = {{"function", mean.name}, {"compiled", in_words(mean.compiled)}, {"eager", in_words(mean.eager)}},
      .severity = Severity::warning,
      .cost = payback.compile_time};
  if (!payback.payback_calls) {
    say_why(finding, payback);
    return finding;
  }
  if (payback.was_stopped || mean.calls >= *payback.payback_calls) return std::nullopt;
  finding.form = "too-few-calls";
  finding.arguments.insert(
      {{"saving", in_words(mean.eager - mean.compiled)}, {"payback", *payback.payback_calls}, {"calls", mean.calls}});
  return finding;
}

}  // namespace

Payback profile_job(const Job& job, const fs::path& source_root, const std::string& python, const Monitor& monitor,
                    const Stage::Tick& tick) {
  Stage stage(job, monitor.stop, tick);
  Attempt attempt = measure(stage.rehearse({.observer = "profiling"}), {});
  if (!attempt.got_through())
    return {.findings = why_it_failed(attempt, stage, source_root, python), .has_failed = true};

  Payback payback{.compile_time = attempt.measurement.compile_time,
                  .was_stopped = attempt.rehearsal.ending != Rehearsal::Ending::finished};
  Profile profile;
  take_timings(attempt.rehearsal, payback, profile);
  if (payback.functions.empty() || attempt.losses.operations == 0)
    throw Error("the job called nothing that runs both compiled and eagerly, so there is nothing to time");
  const SnapshotPtr cache = scan({.root = attempt.rehearsal.cache, .source_root = source_root, .triton_folder = {}});
  payback.times = join_profile(*cache, profile);
  payback.mean = mean_call(payback.functions);
  if (payback.speedup() >= least_speedup)
    payback.payback_calls = std::ceil(payback.compile_time / (payback.mean.eager - payback.mean.compiled));
  if (auto finding = why_it_does_not_pay(payback)) payback.findings.push_back(*std::move(finding));
  return payback;
}

}  // namespace kcache
