#include "formats/log_line.hpp"

#include <re2/re2.h>

#include <algorithm>
#include <map>

#include "sys/text.hpp"

namespace kcache {
namespace {

constexpr size_t max_message_lines = 2000;

// Takes one prefix off the front of the line's text.
bool take_prefix(LogLine& line) {
  static const RE2 prefix(
      R"( *(?:\[(?i:rank|default) ?(\d+)\]:? ?)"                                         // torchrun
      R"(|(\([\w:. =-]*pid=\d+[^)]*\)) ?)"                                               // vLLM and Ray
      R"(|(?:ERROR|WARNING|INFO|DEBUG) [\d-]+ [\d:.]+ \[?([\w/.]+\.py:\d+)\] ?)"         // vLLM's logger
      R"(|[VIWEF]\d{4} [\d:.]+ +(\d+) (\S+:\d+)\](?: \[[\d/_!-]+\])?(?: \[__\w+\])? ?)"  // PyTorch's
      R"(|(?:\[[\d/_]+\] )?(torch\.[\w.]+): \[(?:WARNING|ERROR|INFO|DEBUG)\] ?)"         // PyTorch's, until 2.2
      R"(|\[?\d{4}-\d\d-\d\d[T ][\d:.,]+(?:Z|[+-][\d:]+)?(?:(?: \w+)*\])?:? ?))"         // A time.
      R"(|( ?\d+: |(?:node|worker|host|nid|gpu)[\w.-]*\d: |\d+\.\d+\.\d+\.\d+: ))"       // srun and pdsh
      R"(|([a-z][\w.-]*[-_]\d+ +\| ?))"                                                  // docker compose
      R"(|\[\d\d:\d\d:\d\d[\d.,]*\]:? |#\d+ [\d.]+ |\xef\xbb\xbf)",  // A time of day, docker build, and a byte order
                                                                     // mark.
      RE2::Latin1);
  std::string_view rank, worker, vllm_logger, pid, torch_logger, old_logger, task, service;
  if (!RE2::Consume(&line.text, prefix, &rank, &worker, &vllm_logger, &pid, &torch_logger, &old_logger, &task,
                    &service))
    return false;
  if (!rank.empty()) line.rank = parse_number<int>(rank);
  for (const std::string_view logger : {vllm_logger, torch_logger, old_logger}) {
    if (!logger.empty()) line.logger = logger;
  }
  // Only a logger prints the pid, so it would part the messages of a rank from its tracebacks.
  if (line.process.empty()) line.process += pid;
  for (const std::string_view name : {rank, worker, task, service}) line.process += name;
  return true;
}

LogLine parse_log_line(std::string_view whole) {
  LogLine line{.whole = whole, .text = whole};
  while (take_prefix(line)) {
  }
  return line;
}

// For a message that has its logger's prefix on the first line at most.
bool goes_on(const LogLine& first, const LogLine& line) {
  static const RE2 label(
      R"(^\s*(?:Graph Break Reason|Reason|User code traceback|User stack trace|due to|Graph break):)");
  return line.logger.empty() && (indent_of(line.text) > indent_of(first.text) || RE2::PartialMatch(line.text, label));
}

}  // namespace

bool may_have_escapes(std::string_view line) {
  return line.contains('\x1b') || line.contains('\xa0') || line.contains('\0');
}

std::string without_escapes(std::string_view line) {
  std::string text = replace_all(line, "\u00A0", " ");
  const auto is_control = [](char c) { return static_cast<unsigned char>(c) < 0x20 && c != '\t'; };
  if (std::ranges::none_of(text, is_control) && !text.contains("[0m")) return text;

  // Pasting from a terminal often loses the escape character and keeps the rest.
  static const RE2 escape(
      R"(\x1b\[[0-?]*[ -/]*[@-~]|\x1b\][^\x07\x1b]*(?:\x07|\x1b\\)?|(?:\xef\xbf\xbd|\^\[)?\[\d[\d;]*m)", RE2::Latin1);
  std::erase(text, '\0');
  RE2::GlobalReplace(&text, escape, "");
  std::erase_if(text, is_control);
  return text;
}

std::string_view without_prefixes(std::string_view line) { return parse_log_line(line).text; }

std::vector<LogLine> lines_by_process(std::span<const std::string_view> lines) {
  std::vector<LogLine> result;
  std::map<std::string, size_t> first_position;
  for (size_t index = 0; index < lines.size(); ++index) {
    LogLine line = parse_log_line(lines[index]);
    if (trim(line.text).empty()) continue;
    line.index = index;
    line.position = result.size();
    first_position.try_emplace(line.process, line.position);
    result.push_back(std::move(line));
  }
  if (first_position.size() > 1)
    std::ranges::stable_sort(result, {}, [&](const LogLine& line) { return first_position.at(line.process); });
  return result;
}

size_t indent_of(std::string_view text) { return std::min(text.find_first_not_of(" \t"), text.size()); }

size_t message_end(std::span<const LogLine> lines, size_t first) {
  const LogLine& head = lines[first];
  const size_t limit = std::min(lines.size(), first + max_message_lines);
  size_t end = first + 1;
  for (; end < limit && lines[end].process == head.process; ++end) {
    const bool has_same_logger = !head.logger.empty() && lines[end].logger == head.logger;
    if (!has_same_logger && !goes_on(head, lines[end])) break;
    // The same statement has logged again.
    if (lines[end].text.starts_with(head.text.substr(0, 12))) break;
  }
  return end;
}

}  // namespace kcache
