#pragma once

#include "build/recipe.hpp"
#include "cli/context.hpp"

namespace kcache::cli {

struct RunArguments {
  fs::path source;
  std::optional<Backend> backend;
  Emit emit = Emit::library;
  std::string architecture;
  std::string isa;
  bool is_mixed = false;
  std::string symbol;
  bool is_dry_run = false;
  bool skips_load = false;
  std::optional<Seconds> time_limit;
  Strings flags;
};

struct RebuildArguments {
  Strings selectors;
  bool missing = false;
  bool all = false;
  std::optional<unsigned> jobs;
  std::optional<Seconds> time_limit;
};

struct ExportArguments {
  std::string selector;
  fs::path folder;
};

// Throws when the arguments do not go together.
[[nodiscard]] BuildRequest request_for(const RunArguments& arguments, const std::string& python);

Exit run_command(Context& context, const RunArguments& arguments);
Exit rebuild_command(Context& context, const RebuildArguments& arguments);
Exit export_command(Context& context, const ExportArguments& arguments);

}  // namespace kcache::cli
