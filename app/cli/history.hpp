// The commands about runs: record, runs, watch, time, why and check.
#pragma once

#include "cli/context.hpp"
#include "diagnose/gate.hpp"

namespace kcache::cli {

struct WhyArguments {
  std::string selector;
  std::string other;
  fs::path against;
};

struct CheckArguments {
  GateRules rules;
  fs::path junit;
};

Exit record_command(Context& context, const Strings& command);
Exit runs_command(Context& context);
Exit watch_command(Context& context, const bool& is_once);
Exit time_command(Context& context, const fs::path& chrome_file);
Exit why_command(Context& context, const WhyArguments& arguments);
Exit check_command(Context& context, const CheckArguments& arguments);

}  // namespace kcache::cli
