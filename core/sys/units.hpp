#pragma once

#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>

#include "sys/error.hpp"

namespace kcache {

using Seconds = std::chrono::duration<double>;
using Moment = std::chrono::sys_time<std::chrono::nanoseconds>;

[[nodiscard]] inline Moment now() { return std::chrono::system_clock::now(); }
[[nodiscard]] inline Moment moment_at(Seconds since_epoch) {
  return Moment(std::chrono::duration_cast<std::chrono::nanoseconds>(since_epoch));
}

// To the microsecond, which a double holds exactly enough to read back.
[[nodiscard]] inline double unix_seconds(Moment moment) {
  return Seconds(std::chrono::round<std::chrono::microseconds>(moment.time_since_epoch())).count();
}

[[nodiscard]] std::string format_bytes(uint64_t bytes);              // "1.5 MiB"
[[nodiscard]] std::string format_duration(Seconds duration);         // "320 ms", "4.2 s", "3 min 5 s"
[[nodiscard]] std::string format_milliseconds(double milliseconds);  // "12.5 µs", "3.21 ms"
[[nodiscard]] std::string format_age(Moment moment);                 // "5 min ago"

// "1 entry", "1,240 entries". With no `plural`, an "s" is added.
[[nodiscard]] std::string format_count(size_t count, std::string_view singular, std::string_view plural = {});

[[nodiscard]] Result<uint64_t> parse_bytes(std::string_view text);    // "10G", "1.5GiB", "10Gi", "0"
[[nodiscard]] Result<Seconds> parse_duration(std::string_view text);  // "30d", "10min", "2 weeks"

}  // namespace kcache
