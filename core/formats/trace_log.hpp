// The records of a TORCH_TRACE log (torch/_logging/_internal.py), seen from 2.4 to 2.14. Each is a line of JSON, whose
// first member names the event, and the lines of its payload behind tabs:
//
//   V1225 10:58:22.493000 1333 torch/_dynamo/guards.py:4764] {"artifact": {"name": "recompile_reasons"}, "frame_id": 0}
//   <TAB>0/0: tensor 'x' dtype mismatch. expected Float, actual Double
#pragma once

#include <functional>

#include "sys/file.hpp"
#include "sys/json.hpp"

namespace kcache {

// Of a record's line, and of its payload. What goes beyond is dropped.
inline constexpr size_t max_trace_record_bytes = 64 << 20;
inline constexpr size_t max_trace_records = 2'000'000;  // A compile writes a few hundred.

// JSON of which only the members that are asked for are parsed, since most of a trace's bytes answer no question.
class LazyJson {
 public:
  explicit LazyJson(std::string_view text) : text_(text) {}

  // The first member of that name, however deep. Null when there is none.
  [[nodiscard]] Json operator[](std::string_view name) const;
  [[nodiscard]] std::string text(std::string_view name) const;
  [[nodiscard]] std::string last_text(std::string_view name) const;  // Of the last member of that name.
  [[nodiscard]] std::optional<double> number(std::string_view name) const;
  [[nodiscard]] std::optional<int> integer(std::string_view name) const;
  [[nodiscard]] std::string_view raw(std::string_view name) const;   // Its JSON text.
  [[nodiscard]] std::string_view from(std::string_view name) const;  // That, and all that follows.

 private:
  std::string_view text_;
};

struct TraceRecord {
  std::string_view event;
  LazyJson members;
  std::string_view payload;
  int pid = 0;
  bool is_cut = false;  // Its line is not whole. It then has no event, members or payload.
};

// Reads a log of any size, which may be gzipped, dressed up by a launcher, or still being written. Fails when a file
// that is not empty has no record. A payload is gathered only if `needs_payload` says so of the record without it.
Result<> read_trace_records(const fs::path& path, const std::function<bool(const TraceRecord&)>& needs_payload,
                            const std::function<void(const TraceRecord&)>& take);

}  // namespace kcache
