#pragma once

#include "cli/context.hpp"

namespace kcache::cli {

struct ProbeArguments {
  Strings required;
  Strings only;
  bool is_strict = false;
  bool wants_markdown = false;
  fs::path junit;
  std::optional<Seconds> time_limit;
};

struct CutlassArguments {
  std::string architecture;
  std::string dtype;
  std::string shape;
};

Exit probe_command(Context& context, const ProbeArguments& arguments);
Exit explain_command(Context& context, const Strings& logs);
Exit cutlass_command(Context& context, const CutlassArguments& arguments);

}  // namespace kcache::cli
