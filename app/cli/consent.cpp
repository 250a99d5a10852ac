#include "cli/consent.hpp"

#include <unistd.h>

#include <iostream>

#include "cli/terminal.hpp"
#include "formats/harmless.hpp"
#include "report/cure_pages.hpp"

namespace kcache::cli {

bool user_agrees(const app::Page& plan) {
  print(plan, stderr);
  write("\nGo ahead? [y/N] ", stderr);
  std::string answer;
  std::getline(std::cin, answer);
  return is_one_of(trim(answer), {"y", "Y", "yes"});
}

void agree_to_run(const JobArguments& arguments, std::string_view how_often, bool wants_json) {
  Job shown = arguments.job;
  if (!isatty(STDERR_FILENO)) shown.command = harmless_command(shown.command);  // It goes into a log.
  const app::Page notice = app::rehearsal_notice(shown, how_often);
  if (!arguments.is_agreed && !isatty(STDIN_FILENO))
    throw Error::format("this runs your program {}, and there is no terminal to ask on; add --yes to go ahead",
                        how_often);
  if (!arguments.is_agreed && !user_agrees(notice)) throw Error("nothing was run");
  if (wants_json) return;
  if (arguments.is_agreed) print(notice, stderr);
  write("\n", stderr);
}

}  // namespace kcache::cli
