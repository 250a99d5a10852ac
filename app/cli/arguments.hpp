#pragma once

#include <functional>
#include <optional>
#include <span>

#include "cli/context.hpp"

namespace kcache::cli {

struct Invocation {
  app::Launch launch;
  app::WindowOptions window;
  std::function<Exit(Context&)> command;  // Empty when none was named.
  bool wants_terminal_ui = false;
  std::string help;  // To be printed in place of doing anything.
};

enum class Program : uint8_t { terminal, window };

// Throws on a wrong call.
[[nodiscard]] Invocation parse_arguments(Program program, Strings words);

}  // namespace kcache::cli
