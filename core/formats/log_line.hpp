#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

// A line of a job's log, as launchers, loggers, CI systems and terminals dress it up:
//
//   2026-03-14T09:26:53Z [rank3]:W0314 09:26:53.589000 412 torch/_dynamo/convert_frame.py:844] [4/8] the text

namespace kcache {

// Without colour codes, other control characters and a web page's no-break spaces.
[[nodiscard]] std::string without_escapes(std::string_view line);
[[nodiscard]] bool may_have_escapes(std::string_view line);

// Without ranks, process names, times and log levels in front.
[[nodiscard]] std::string_view without_prefixes(std::string_view line);

struct LineRange {
  size_t begin = 0;
  size_t end = 0;
};

struct LogLine {
  std::string_view whole;
  std::string_view text;    // Without prefixes.
  std::string_view logger;  // The statement that logged it, "torch/_dynamo/convert_frame.py:844", where it says.
  std::string process;      // The same for the lines of one process, as far as the prefixes tell.
  std::optional<int> rank;
  size_t index = 0;     // In the log.
  size_t position = 0;  // Among its lines that have text.
};

// Processes that share a log write in turns. This gives the lines of each together, in their order.
[[nodiscard]] std::vector<LogLine> lines_by_process(std::span<const std::string_view> lines);

[[nodiscard]] size_t indent_of(std::string_view text);

// The end of the logged message that starts at `first`.
[[nodiscard]] size_t message_end(std::span<const LogLine> lines, size_t first);

}  // namespace kcache
