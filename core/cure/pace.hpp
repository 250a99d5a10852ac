// How long a job's steady calls take: those that compile nothing.
#pragma once

#include "cure/observed.hpp"

namespace kcache {

// The mean over the calls of the slowest process, with each function's median standing for its calls.
[[nodiscard]] std::optional<Seconds> steady_call_time(const ObservedCalls& calls);

// 1.2 for a fifth more time. Calls are paired by their number, since sizes may vary. Nothing within the noise.
[[nodiscard]] std::optional<double> slowdown_between(const ObservedCalls& before, const ObservedCalls& after);

// Of all calls of the slowest process, with their compiles.
[[nodiscard]] Seconds time_in_calls(const ObservedCalls& calls);

// Whether most calls compile, up to the last.
[[nodiscard]] bool keeps_compiling(const ObservedCalls& calls);

// Whatever else runs on the machine only ever adds time, so the shorter of two runs is the truer.
void keep_shorter_times(ObservedCalls& calls, const ObservedCalls& again);

}  // namespace kcache
