#pragma once

#include <functional>
#include <string_view>

#include "sys/packed_file.hpp"

namespace kcache {

inline constexpr size_t max_line_bytes = 16 << 10;

using TakeLine = std::function<void(std::string_view)>;

// Cuts text that comes in blocks into lines, and hands over those that are not empty. A line ends at LF or CR, and of a
// longer one only the first `max_bytes` are kept. UTF-16 with its byte-order mark becomes UTF-8.
class LineSplitter {
 public:
  LineSplitter(TakeLine take, size_t max_bytes) : take_(std::move(take)), max_bytes_(max_bytes) {}

  // These throw when UTF-16 is not valid.
  void feed(std::string_view block);
  void finish();

  [[nodiscard]] static bool is_utf16(std::string_view start);

 private:
  void split(std::string_view block);
  void decode(std::string_view block);

  TakeLine take_;
  size_t max_bytes_;
  std::string line_;  // That began in an earlier block.
  bool has_begun_ = false;
  std::shared_ptr<void> decoder_;  // Of UTF-16.
  std::string undecoded_;
};

// The lines of one file, compressed or of any size; "-" is standard input.
Result<> read_lines(const fs::path& path, const TakeLine& take, size_t max_bytes = max_line_bytes);

}  // namespace kcache
