// A verdict for GitHub Actions. Elsewhere these do nothing.
#pragma once

#include "diagnose/gate.hpp"

namespace kcache::cli {

// Writes the step's summary, and annotates the user's lines. The annotations go to standard error, beside any JSON.
void tell_github(const Verdict& verdict, const SourceFiles& sources);

// While this lives, the runner takes no line of the output for a command: a job's text may look like one.
class PausedWorkflowCommands {
 public:
  PausedWorkflowCommands();
  PausedWorkflowCommands(const PausedWorkflowCommands&) = delete;
  PausedWorkflowCommands& operator=(const PausedWorkflowCommands&) = delete;
  ~PausedWorkflowCommands();

 private:
  std::string token_;
};

}  // namespace kcache::cli
