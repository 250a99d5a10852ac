// The commands that make and find runs: record, runs, diff and watch.
#pragma once

#include "cli/context.hpp"

namespace kcache::cli {

struct RecordArguments {
  Strings command;
  std::string name;
  bool is_cold = false;
  bool is_attached = false;
};

// Ends this process as the program ended, once that has been started.
Exit record_command(Context& context, const RecordArguments& arguments);
Exit runs_command(Context& context);
Exit diff_command(Context& context, const Strings& named);
Exit watch_command(Context& context, const bool& is_once);

}  // namespace kcache::cli
