#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "formats/log_line.hpp"
#include "formats/stack.hpp"

// Python's frames in a log from any system, in each way that they are printed:
//
//   File "/w/model.py", line 8, in forward            Python
//   File /w/model.py:8, in Net.forward(self, x)       IPython, also "Cell In[7], line 3"
//   /w/model.py in forward(self, x)                   IPython before 8, where a "---> 8" below gives the line
//   │ /w/model.py:8 in forward                │       rich
//   model.py:8: in forward                            pytest

namespace kcache {

[[nodiscard]] std::optional<Frame> parse_frame_line(std::string_view text);

// A numbered line of the source that IPython and rich show around a frame.
struct QuotedLine {
  int number = 0;
  bool is_marked = false;  // As the one that was running.
  std::string_view code;
};
[[nodiscard]] std::optional<QuotedLine> parse_quoted_line(std::string_view text);

// The last stack that these lines print.
[[nodiscard]] Stack stack_in(std::span<const LogLine> lines);

// Whether Inductor wrote this file.
[[nodiscard]] bool is_generated_file(std::string_view file);

// The frames of the user and of libraries, without those of PyTorch, Triton, Python and generated code.
[[nodiscard]] Stack model_frames(const Stack& stack);

// The innermost frame that is the user's; a library's only if there is none; else an empty one.
[[nodiscard]] Frame place_in(const Stack& stack);

}  // namespace kcache
