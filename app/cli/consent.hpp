// Asking the user, before a command changes a cache or runs their job.
#pragma once

#include "report/page.hpp"
#include "runs/rehearsal.hpp"

namespace kcache::cli {

// Shows the page on standard error, and reads a line.
[[nodiscard]] bool user_agrees(const app::Page& plan);

// What `fix`, `bisect` and `profile` are told of the job.
struct JobArguments {
  Job job;
  bool is_agreed = false;
};

// Says what will be run. Throws when there is no terminal to ask on, and when the answer is no.
void agree_to_run(const JobArguments& arguments, std::string_view how_often, bool wants_json);

}  // namespace kcache::cli
