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

struct CheckArguments {
  GateRules rules;
  fs::path junit;
};

Exit time_command(Context& context, const fs::path& chrome_file);
Exit why_command(Context& context, const WhyArguments& arguments);
Exit check_command(Context& context, const CheckArguments& arguments);

}  // namespace kcache::cli
