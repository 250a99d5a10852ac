#pragma once

#include "cli/context.hpp"

namespace kcache::cli {

struct CompilesArguments {
  Strings ids;
  std::string stage;
  std::string against;
};

Exit compiles_command(Context& context, const CompilesArguments& arguments);
Exit report_command(Context& context, const fs::path& file);

}  // namespace kcache::cli
