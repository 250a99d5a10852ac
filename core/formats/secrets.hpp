// What PyTorch copies from the environment into traces and graphs. From 2.7 on, the script that compiles a graph again
// (torch/_dynamo/debug_utils.py) sets every variable with TORCH, DYNAMO, INDUCTOR or TRITON in its name:
//
//   os.environ['TORCHINDUCTOR_REDIS_URL'] = 'redis://:password@cache:6379'
//
// A variable that is one of PyTorch's settings also shows in the lists of settings and among the parts of a key.
#pragma once

#include <string>
#include <string_view>

namespace kcache {

// Any line of a trace or of a graph's script, or all of it, with a '*' for each byte of a variable's value, of a
// URL's password, and of the text in a guard on a name such as `api_key`. The length stays. So do values that are known
// to be harmless: numbers, booleans, paths that exist, and a few settings that explain a compile. A value of several
// lines is only seen whole when they are given together.
[[nodiscard]] std::string without_environment_values(std::string_view text);

}  // namespace kcache
