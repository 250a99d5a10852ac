#pragma once

#include "cli/context.hpp"
#include "diagnose/gate.hpp"

namespace kcache::cli {

struct CheckArguments {
  GateRules rules;
  fs::path junit;
  fs::path baseline;
  fs::path new_baseline;
};

Exit check_command(Context& context, const CheckArguments& arguments);

}  // namespace kcache::cli
