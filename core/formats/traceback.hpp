#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/logged_stack.hpp"

// Python's tracebacks in a log, as the interpreter, IPython, rich and pytest print them, whole or cut. PyTorch wraps
// the exception that it met, and tells in the message which lines of the model it was compiling:
//
//   Traceback (most recent call last):
//     File "/w/train.py", line 40, in <module>
//       fast(x)
//   torch._dynamo.exc.BackendCompilerFailed: backend='inductor' raised:
//   KeyError: 's0'
//
//   from user code:
//      File "/w/model.py", line 8, in forward

namespace kcache {

struct Exception {
  std::string type;     // Without its module and PyTorch's wrappers: "KeyError". Empty if the traceback is cut.
  std::string message;  // In a log nothing marks its end, so other output may follow its first line.
  Stack stack;          // The frames that the message names, then the traceback's. model_frames() leaves out PyTorch's.
};

// "KeyError: 's0'", on one line.
[[nodiscard]] std::string headline_of(const Exception& exception);

// The exception that the others follow from, in the text's last traceback.
[[nodiscard]] std::optional<Exception> root_exception(std::string_view text);

// Exceptions that were printed as one chain.
struct Traceback {
  struct Link {
    Exception exception;
    size_t line = 0;  // Of its type, or of the last frame of a traceback that is cut.
  };
  std::vector<Link> chain;  // As printed; never empty.
  size_t root = 0;          // In the chain.
  size_t begin = 0;
  size_t end = 0;
};

enum class LineRole : uint8_t {
  other,
  frame,
  source,     // Code that a traceback quotes.
  exception,  // The line with the type, or one that PyTorch adds to each of its messages.
};

struct Tracebacks {
  std::vector<Traceback> all;  // In the order of their lines.
  std::vector<LineRole> roles;
};

[[nodiscard]] Tracebacks find_tracebacks(std::span<const LogLine> lines);

}  // namespace kcache
