#pragma once

#include "sys/line_reader.hpp"

// A log inside JSON, as containers, log collectors and notebooks keep it:
//
//   {"log": "Traceback (most recent call last):\n", "stream": "stderr"}
//   {"cells": [{"cell_type": "code", "outputs": [{"traceback": ["..."]}], "source": ["..."]}]}

namespace kcache {

inline constexpr size_t max_json_log_bytes = 32 << 20;  // Of one value.

// Passes plain lines on, and in place of JSON the lines of its texts.
class JsonLog {
 public:
  explicit JsonLog(TakeLine take) : take_(std::move(take)) {}

  // These throw for a notebook that cannot be read, whose errors would otherwise go unseen.
  void take(std::string_view line);
  void finish();

 private:
  void take_line(std::string_view line) const;
  [[nodiscard]] bool take_json(std::string_view text) const;

  TakeLine take_;
  bool may_open_document_ = true;
  std::string document_;  // JSON of many lines that has not ended yet.
};

}  // namespace kcache
