// Why Dynamo ended a graph early (torch/_dynamo/symbolic_convert.py), seen from 2.5 to 2.14. Before 2.7 the reason is
// one line, with no explanation or hint.
//
//   Graph break in user code at /home/ann/model.py:16
//   Graph Break Reason: Data-dependent branching
//     Explanation: ...
//     Hint: ...
//     Developer debug context: ...
//   User code traceback:
//     File "/home/ann/model.py", line 16, in forward
#pragma once

#include "formats/stack.hpp"
#include "sys/text.hpp"

namespace kcache {

struct GraphBreak {
  std::string reason;  // The type of the break, as PyTorch's registry names it.
  std::string explanation;
  std::string context;  // What was being traced: "module: time, qualname: time".
  Strings hints;
  std::string page;             // The address of the type's page, from 2.9 on.
  Stack stack;                  // From the break outwards, through the callers of the compiled function.
  bool skips_function = false;  // No part of the function was compiled, as when the break is in a loop.

  // Where a back end fails in a way that counts as a break, its traceback comes first, in a record of its own. The
  // stack is then only the innermost frame that is not PyTorch's.
  bool is_only_traceback = false;

  [[nodiscard]] static GraphBreak read(std::string_view text);
  // From a reason alone, as a compile's metrics give it.
  [[nodiscard]] static GraphBreak of_reason(std::string_view text);
};

}  // namespace kcache
