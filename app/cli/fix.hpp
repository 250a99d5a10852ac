#pragma once

#include "cli/consent.hpp"
#include "cli/context.hpp"

namespace kcache::cli {

struct FixArguments : JobArguments {
  fs::path patch;
  std::optional<Seconds> budget;
};

Exit fix_command(Context& context, const FixArguments& arguments);

}  // namespace kcache::cli
