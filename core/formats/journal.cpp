#include "formats/journal.hpp"

#include <fmt/chrono.h>

#include <algorithm>
#include <random>

#include "formats/cure_record.hpp"
#include "formats/harmless.hpp"
#include "formats/key.hpp"
#include "sys/json.hpp"

namespace kcache {
namespace {

Seconds seconds_member(const Json& json, std::string_view name) {
  return Seconds(std::clamp(number_member(json, name).value_or(0), 0.0, 9e9));
}

int int_member(const Json& json, std::string_view name) {
  return static_cast<int>(integer_member(json, name).value_or(0));
}

Values read_variables(const Json& record) {
  Values variables;
  for (const auto& [name, value] : member(record, "variables").items()) {
    if (value.is_string()) variables[name] = value.get<std::string>();
  }
  return variables;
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
          .pid = int_member(json, "pid")};
}

Journal::End read_end(const Json& json) {
  Journal::End end{.wall_time = seconds_member(json, "seconds"),
                   .exit_status = int_member(json, "exit_status"),
                   .signal = int_member(json, "signal"),
                   .python_version = text_member(json, "python"),
                   .pytorch_version = text_member(json, "pytorch")};
  if (number_member(json, "compile_seconds")) end.compile_time = seconds_member(json, "compile_seconds");
  return end;
}

void read_start(const Json& record, Journal& journal) {
  journal.action = text_member(record, "action");
  journal.started = moment_at(seconds_member(record, "started"));
  journal.name = text_member(record, "name");
  journal.host = text_member(record, "host");
  journal.folder = text_member(record, "folder");
  journal.commit = text_member(record, "commit");
  journal.scheduler_job = text_member(record, "scheduler_job");
  journal.variables = read_variables(record);
  journal.is_rehearsal = member(record, "rehearsal") == true;
  journal.is_cold = member(record, "cold") == true;
  journal.command = texts_of(member(record, "command"));
  if (!journal.follows_processes()) journal.command = harmless_command(journal.command);
}

// A process says more of itself once it has a rank.
void read_process(const Json& record, std::vector<ProcessRecord>& processes) {
  ProcessRecord process{.pid = int_member(record, "pid"),
                        .python_version = text_member(record, "python"),
                        .pytorch_version = text_member(record, "pytorch"),
                        .variables = read_variables(record),
                        .host = text_member(record, "host")};
  if (integer_member(record, "rank")) process.rank = int_member(record, "rank");
  const auto is_same = [&](const ProcessRecord& other) {
    return other.pid == process.pid && other.host == process.host;
  };
  if (const auto known = std::ranges::find_if(processes, is_same); known != processes.end())
    *known = std::move(process);
  else
    processes.push_back(std::move(process));
}

EntranceRecord read_entrance(const Json& json) {
  EntranceRecord entrance{.pid = int_member(json, "pid"),
                          .compile_id = text_member(json, "compile"),
                          .depth = static_cast<size_t>(std::max(int_member(json, "depth"), 0)),
                          .class_name = text_member(json, "class_name"),
                          .instance = integer_member(json, "instance")};
  for (const Json& frame : member(json, "callers")) {
    entrance.callers.push_back({text_member(frame, "file"), int_member(frame, "line"), text_member(frame, "function"),
                                text_member(frame, "code")});
  }
  return entrance;
}

void read_record(const Json& record, Journal& journal) {
  const std::string type = text_member(record, "type");
  const int pid = int_member(record, "pid");
  const Moment time = moment_at(std::max(seconds_member(record, "time"), seconds_member(record, "started")));
  journal.last_heard_from = std::max(journal.last_heard_from, time);

  if (type == "run") {
    read_start(record, journal);
  } else if (type == "place") {
    journal.kept_in = text_member(record, "folder");
  } else if (type == "process") {
    read_process(record, journal.processes);
  } else if (type == "trace") {
    journal.traces.push_back({pid, text_member(record, "path")});
  } else if (type == "entrance") {
    journal.entrances.push_back(read_entrance(record));
  } else if (type == "cut") {
    journal.cut_traces.push_back(text_member(record, "path"));
  } else if (type == "cache") {
    const std::string folder = text_member(record, "folder");
    if (!std::ranges::contains(journal.cache_folders, folder)) journal.cache_folders.push_back(folder);
  } else if (type == "warning" || type == "exception") {
    (type == "warning" ? journal.warnings : journal.exceptions).push_back({pid, time, text_member(record, "text")});
  } else if (type == "compile" || type == "call") {
    (type == "call" ? journal.calls : journal.compiles).push_back(read_compile(record));
  } else if (type == "use") {
    journal.used_keys.append_range(texts_of(member(record, "entries")));
  } else if (type == "cure") {
    journal.cure = read_cure_record(record);
  } else if (type == "end") {
    journal.end = read_end(record);
  }
}

std::string record_line(std::string_view type, Json members) {
  members["format"] = journal_format;
  members["type"] = type;
  return dump_json(members) + "\n";
}

Json text_or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

}  // namespace

Journal Journal::read(std::string_view text) {
  Journal journal;
  if (text.starts_with("\uFEFF")) text.remove_prefix(3);
  for (const std::string_view line : split_lines(text)) {
    if (trim(line).empty()) continue;
    const Json record = parse_json(line).value_or(Json());
    if (integer_member(record, "format") == journal_format)
      read_record(record, journal);
    else
      ++journal.unread_records;
  }
  return journal;
}

std::string with_harmless_command(std::string_view line) {
  Json record = has_text(line, "\"command\"") ? parse_json(line).value_or(Json()) : Json();
  if (text_member(record, "type") != "run") return std::string(line);
  record["command"] = Journal::read(line).command;
  return dump_json(record);
}

std::string run_record_line(std::string_view action, Moment started) {
  return record_line("run", {{"action", action}, {"started", unix_seconds(started)}});
}

std::string recording_record_line(const Journal& start) {
  return record_line("run", {{"action", "record"},
                             {"started", unix_seconds(start.started)},
                             {"command", start.command},
                             {"name", text_or_null(start.name)},
                             {"host", start.host},
                             {"folder", start.folder},
                             {"commit", text_or_null(start.commit)},
                             {"scheduler_job", text_or_null(start.scheduler_job)},
                             {"rehearsal", start.is_rehearsal},
                             {"cold", start.is_cold},
                             {"variables", start.variables}});
}

std::string place_record_line(std::string_view kept_in) { return record_line("place", {{"folder", kept_in}}); }

std::string use_record_line(const Strings& keys) { return record_line("use", {{"entries", keys}}); }

std::string end_record_line(const Journal::End& end) {
  return record_line("end", {{"seconds", end.wall_time.count()},
                             {"exit_status", end.exit_status},
                             {"signal", end.signal == 0 ? Json() : Json(end.signal)},
                             {"compile_seconds", end.compile_time ? Json(end.compile_time->count()) : Json()},
                             {"python", text_or_null(end.python_version)},
                             {"pytorch", text_or_null(end.pytorch_version)}});
}

std::string cure_record_line(const Cure& cure) { return record_line("cure", cure_record(cure)); }

std::string compile_record_line(const CompileRecord& record) {
  return record_line("compile", {{"entry", record.entry},
                                 {"source_name", record.source_name.empty() ? Json() : Json(record.source_name)},
                                 {"argv", record.argv},
                                 {"started", unix_seconds(record.started)},
                                 {"seconds", record.wall_time.count()},
                                 {"cumulative_seconds", record.cumulative_time.count()},
                                 {"peak_bytes", record.peak_bytes},
                                 {"exit_status", record.exit_status ? Json(*record.exit_status) : Json()},
                                 {"ending", record.ending},
                                 {"output", record.output}});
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
