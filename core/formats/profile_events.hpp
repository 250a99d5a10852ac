// The events of a profile that torch.profiler exported, one at a time:
//
//   {"traceEvents": [{"ph": "X", "cat": "cpu_op", "name": "aten::mm", "pid": 8, "tid": 8, "ts": 12.5, "dur": 3.1,
//                     "args": {"External id": 7, "Input Dims": [[8, 4], [4, 2]], "Input type": ["float", "float"]}},
#pragma once

#include "sys/file.hpp"
#include "sys/monitor.hpp"

namespace kcache {

inline constexpr size_t max_profile_event_bytes = 16 << 20;

// Its texts last until the next one. Times are in microseconds.
struct ProfileEvent {
  enum class Sort : uint8_t { operation, annotation, python, kernel };

  Sort sort = Sort::operation;
  std::string_view name;
  int64_t thread = 0;
  double start = 0;
  double duration = 0;
  int64_t link = 0;  // A kernel has that of the operation that launched it.
  std::string_view kernel_key;
  uint64_t argument_bytes = 0;  // Of its tensors, if shapes were recorded.
};

using TakeProfileEvent = std::function<void(const ProfileEvent&)>;

// For text that comes in blocks. It keeps no more than one event. Its functions throw at text that is no profile.
class ProfileParser {
 public:
  explicit ProfileParser(TakeProfileEvent take);
  ProfileParser(const ProfileParser&) = delete;
  ProfileParser& operator=(const ProfileParser&) = delete;
  ~ProfileParser();

  void feed(std::string_view block);
  void finish() const;

 private:
  struct Decoder;
  void open(char bracket);

  std::unique_ptr<Decoder> decoder_;
  std::string event_;
  std::string last_text_;  // At the top level, so a key.
  int depth_ = 0;
  int events_depth_ = 0;  // Within the list of events.
  bool has_events_ = false;
  bool is_in_text_ = false;
  bool is_escaped_ = false;
};

}  // namespace kcache
