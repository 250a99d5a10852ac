// Why Dynamo could not use an earlier compile of a function (torch/_dynamo/guards.py), seen from 2.4 to 2.14:
//
//   0/0: tensor 'ids' size mismatch at index 1. expected 64, actual 96
//   0/1: L['n'] == 2  # return x[:n]  # model.py:8 in forward
//   0/0: GLOBAL_STATE changed: grad_mode
#pragma once

#include "formats/stack.hpp"
#include "sys/text.hpp"

namespace kcache {

struct FailedGuard {
  enum class Sort : uint8_t {
    size,
    small_size,   // A dimension was 0 or 1.
    size_range,   // A dynamic dimension left the range that the code was compiled for.
    equal_sizes,  // Two dynamic dimensions happened to be equal.
    rank,
    stride,
    dtype,
    device,
    requires_grad,
    aliasing,  // One tensor was passed twice, or no longer is.
    integer,
    integer_range,
    floating,
    constant,  // A text, a truth value or a member of an enumeration.
    training,  // A module's own flag.
    type,
    length,
    keys,  // Of a dictionary, or an object's attributes.
    identity,
    global_state,
    backend,  // Other options, or another back end.
    other
  };

  Sort sort = Sort::other;
  std::string compile_id;  // Of the compile that had the guard. Empty before 2.6.
  std::string source;      // As Dynamo spells it: "L['batch']['ids']". For global state, the settings.
  int dimension = 0;
  std::string before;
  std::string after;  // Empty where PyTorch does not say.
  std::string text;   // Without its id and comments.
  Stack stack;        // Where the value was used. From a comment it is one frame, whose file is only the path's end.

  static FailedGuard parse(std::string_view reason);
};

// A source as the user wrote it: "batch['ids']", "self.norm.weight".
[[nodiscard]] std::string source_in_user_code(std::string_view source);

}  // namespace kcache
