#pragma once

#include <optional>
#include <string>
#include <vector>

#include "findings/trial.hpp"
#include "sys/text.hpp"
#include "sys/units.hpp"

// kcache/<run id>.jsonl, as docs/reference.md describes it: one record a line, each with its format's version.
//
//   {"format":1,"type":"compile","entry":"c...","argv":["g++",...],"started":1798200000.5,"seconds":1.25,...}

namespace kcache {

inline constexpr int journal_format = 1;

struct CompileRecord {
  std::string entry;        // Its key.
  std::string source_name;  // Of the user's file, for `run`.
  Strings argv;
  Moment started;
  Seconds wall_time{};
  Seconds cumulative_time{};  // From the run's first compile to the end of this one, however many ran side by side.
  uint64_t peak_bytes = 0;
  std::optional<int64_t> exit_status;  // Nothing when the compiler did not exit by itself.
  std::string ending;                  // In words: "exited with status 1".
  std::string output;

  // These two only from `record`, which knows no peak memory.
  std::string role;  // What PyTorch wanted: kernel, triton, isa or header.
  int pid = 0;

  [[nodiscard]] bool ok() const { return exit_status == 0; }
};

// A Python process of a recorded job that imported PyTorch.
struct ProcessRecord {
  int pid = 0;
  std::optional<int> rank;
  std::string python_version;
  std::string pytorch_version;
  Values variables;  // Those that bear on compiling, with harmless values only.
  std::string host;
};

// A TORCH_TRACE log that a process wrote, at the place where it did.
struct TraceNote {
  int pid = 0;
  std::string path;
};

// A warning that PyTorch logged, or the exception that ended a process, as it would have been printed.
struct PrintedRecord {
  int pid = 0;
  Moment time;
  std::string text;
};

// How a process came to a compile.
struct EntranceRecord {
  int pid = 0;
  std::string compile_id;
  size_t depth = 0;                 // Of the stack outside Dynamo.
  Stack callers;                    // The innermost few.
  std::string class_name;           // These two of a method's object.
  std::optional<int64_t> instance;  // Its address.
};

struct Journal {
  std::string action;
  Moment started;
  Strings command;   // The program that was recorded.
  std::string name;  // Given with --name.
  std::string host;
  std::string folder;  // In which the job was started.
  std::string commit;
  std::string scheduler_job;
  Values variables;           // As in ProcessRecord, but at the job's start.
  bool is_rehearsal = false;  // kcache ran the job for itself, on a scratch cache, and perhaps not to its end.
  bool is_cold = false;       // Recorded with --cold.
  std::optional<Cure> cure;

  std::vector<ProcessRecord> processes;
  std::vector<EntranceRecord> entrances;
  std::vector<PrintedRecord> warnings;
  std::vector<PrintedRecord> exceptions;
  std::vector<CompileRecord> compiles;
  std::vector<CompileRecord> calls;  // Of tools that build nothing, such as the test load of an ISA probe.
  Strings used_keys;                 // Of what a recorded job looked up, or had loaded when it ended.
  std::vector<TraceNote> traces;
  Strings cut_traces;      // That could not be written to their end.
  Strings cache_folders;   // That the job compiled into.
  std::string kept_in;     // The cache that the recorder wrote this journal for.
  Moment last_heard_from;  // The latest time that a record states.

  struct End {
    Seconds wall_time{};
    int exit_status = 0;
    std::optional<Seconds> compile_time;
    int signal = 0;  // That the job died of. A shell in between passes on only a status of 128 plus the signal.
    std::string python_version;  // These two come with the compile time, so that a list of runs needs no more.
    std::string pytorch_version;
  };
  std::optional<End> end;     // Of a recording, unless it goes on or was killed.
  size_t unread_records = 0;  // Cut short, or of a later format.

  [[nodiscard]] static Journal read(std::string_view text);

  [[nodiscard]] bool has_own_cache() const { return is_rehearsal || is_cold; }  // Which was empty, and is gone.

  // Recordings of kcache 0.1 have only a command, compiler calls, loaded keys and an end.
  [[nodiscard]] bool follows_processes() const { return !host.empty(); }
};

[[nodiscard]] std::string run_record_line(std::string_view action, Moment started);
[[nodiscard]] std::string recording_record_line(const Journal& start);  // The `run` record of a recording.
[[nodiscard]] std::string place_record_line(std::string_view kept_in);
[[nodiscard]] std::string use_record_line(const Strings& keys);
[[nodiscard]] std::string end_record_line(const Journal::End& end);
[[nodiscard]] std::string cure_record_line(const Cure& cure);
[[nodiscard]] std::string compile_record_line(const CompileRecord& record);

// Any line of a journal, with no secret in the command that it may hold. kcache 0.1 kept more of a command.
[[nodiscard]] std::string with_harmless_command(std::string_view line);

// "20261225-154500-3fa9c1"
[[nodiscard]] std::string new_run_id();
[[nodiscard]] bool is_run_id(std::string_view text);

}  // namespace kcache
