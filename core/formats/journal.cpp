#include "formats/journal.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <random>

#include "formats/key.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

Seconds seconds_member(const Json& json, std::string_view name) {
  return Seconds(std::clamp(number_member(json, name).value_or(0), 0.0, 9e9));
}

CompileRecord read_compile(const Json& json) {
  return {.entry = text_member(json, "entry"),
          .source_name = text_member(json, "source_name"),
          .argv = texts_of(member(json, "argv")),
          .started = moment_at(seconds_member(json, "started")),
          .wall_time = seconds_member(json, "seconds"),
          .cumulative_time = seconds_member(json, "cumulative_seconds"),
          .peak_bytes = static_cast<uint64_t>(integer_member(json, "peak_bytes").value_or(0)),
          .exit_status = integer_member(json, "exit_status"),
          .ending = text_member(json, "ending"),
          .output = text_member(json, "output"),
          .role = text_member(json, "role"),
          .pid = static_cast<int>(integer_member(json, "pid").value_or(0))};
}

Journal::End read_end(const Json& json) {
  Journal::End end{seconds_member(json, "seconds"), static_cast<int>(integer_member(json, "exit_status").value_or(0))};
  if (number_member(json, "compile_seconds")) end.compile_time = seconds_member(json, "compile_seconds");
  return end;
}

}  // namespace

Journal Journal::read(std::string_view text) {
  Journal journal;
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  for (const std::string_view line : split_lines(text)) {
    if (trim(line).empty()) continue;
    const Json record = parse_json(line).value_or(Json());
    const std::string type = text_member(record, "type");
    if (integer_member(record, "format") != journal_format) {
      ++journal.unread_records;
    } else if (type == "run") {
      journal.action = text_member(record, "action");
      journal.started = moment_at(seconds_member(record, "started"));
      journal.command = texts_of(member(record, "command"));
    } else if (type == "compile" || type == "call") {
      (type == "call" ? journal.calls : journal.compiles).push_back(read_compile(record));
    } else if (type == "use") {
      journal.used_keys.append_range(texts_of(member(record, "entries")));
    } else if (type == "end") {
      journal.end = read_end(record);
    }
  }
  return journal;
}

std::string run_record_line(std::string_view action, Moment started, const Strings& command) {
  Json record{{"format", journal_format}, {"type", "run"}, {"action", action}, {"started", unix_seconds(started)}};
  if (!command.empty()) record["command"] = command;
  return dump_json(record) + "\n";
}

std::string end_record_line(const Journal::End& end) {
  return dump_json({{"format", journal_format},
                    {"type", "end"},
                    {"seconds", end.wall_time.count()},
                    {"exit_status", end.exit_status},
                    {"compile_seconds", end.compile_time ? Json(end.compile_time->count()) : Json()}}) +
         "\n";
}

std::string compile_record_line(const CompileRecord& record) {
  return dump_json({{"format", journal_format},
                    {"type", "compile"},
                    {"entry", record.entry},
                    {"source_name", record.source_name.empty() ? Json() : Json(record.source_name)},
                    {"argv", record.argv},
                    {"started", unix_seconds(record.started)},
                    {"seconds", record.wall_time.count()},
                    {"cumulative_seconds", record.cumulative_time.count()},
                    {"peak_bytes", record.peak_bytes},
                    {"exit_status", record.exit_status ? Json(*record.exit_status) : Json()},
                    {"ending", record.ending},
                    {"output", record.output}}) +
         "\n";
}

std::string new_run_id() {
  return fmt::format("{:%Y%m%d-%H%M%S}-{:06x}", std::chrono::floor<std::chrono::seconds>(now()),
                     std::random_device()() & 0xffffffU);
}

bool is_run_id(std::string_view text) {
  const auto parts = split(text, '-');
  return parts.size() == 3 && is_hex(parts[0], 8) && is_hex(parts[1], 6) && is_hex(parts[2], 6);
}

}  // namespace kcache
