#pragma once
#include "cli/context.hpp"

namespace kcache::cli {

struct CopyArguments {
  fs::path target;
  Strings selectors;
  fs::path final_place;
};

Exit copy_command(Context& context, const CopyArguments& arguments);

}  // namespace kcache::cli
