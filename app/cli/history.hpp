// The commands that judge a run: time, why and check.
#pragma once

#include "cli/context.hpp"
#include "diagnose/gate.hpp"

namespace kcache::cli {

struct WhyArguments {
  std::string selector;
  std::string other;
  fs::path against;
  Strings logs;
  fs::path patch;
};

Exit time_command(Context& context, const fs::path& chrome_file);
Exit why_command(Context& context, const WhyArguments& arguments);

}  // namespace kcache::cli
