// The commands about speed: autotune, tune, replay and options.
#pragma once

#include "cli/build.hpp"
#include "cure/replay.hpp"

namespace kcache::cli {

struct AutotuneArguments {
  bool wants_csv = false;
  bool wants_all = false;
  fs::path against;
};

struct TuneArguments {
  RunArguments run;
  Strings defines;
  std::optional<unsigned> jobs;
};

struct ReplayArguments {
  std::string selector;
  ReplayRequest request;
};

Exit autotune_command(Context& context, const AutotuneArguments& arguments);
Exit tune_command(Context& context, const TuneArguments& arguments);
Exit replay_command(Context& context, const ReplayArguments& arguments);
Exit options_command(Context& context, const std::string& mode);

}  // namespace kcache::cli
