// The commands for a job whose numbers differ, or that is no faster: bisect and profile.
#pragma once

#include "cli/consent.hpp"
#include "cli/context.hpp"

namespace kcache::cli {

struct BisectArguments : JobArguments {
  fs::path reproducer;
};

// Without a `--` on the command line, the job's words are files.
struct ProfileArguments : JobArguments {
  bool has_command = false;
};

Exit bisect_command(Context& context, const BisectArguments& arguments);
Exit profile_command(Context& context, const ProfileArguments& arguments);

}  // namespace kcache::cli
