#include "cli/entry_point.hpp"

#include <algorithm>

#include "cli/terminal.hpp"
#include "sys/environment.hpp"
#include "sys/passwords.hpp"
#include "sys/unicode.hpp"
#include "tui/terminal_ui.hpp"

namespace kcache::cli {

namespace {

bool wants_window(const Invocation& invocation) {
  const bool has_display = environment_variable("DISPLAY") || environment_variable("WAYLAND_DISPLAY");
  return !invocation.wants_terminal_ui &&
         (has_display || !invocation.window.screenshot.empty() || !tui::has_terminal());
}

}  // namespace

int run_program(int argc, char** argv, void (*open_window)(const Invocation&)) {
  const Strings words(argv + 1, argv + argc);
  // Known apart from parsing, so that a wrong call is reported in JSON too.
  const bool wants_json = std::ranges::contains(words.begin(), std::ranges::find(words, "--"), "--json");
  try {
    const Invocation invocation = parse_arguments(open_window ? Program::window : Program::terminal, words);
    Exit status = Exit::done;
    if (!invocation.help.empty()) {
      write(invocation.help);
    } else if (invocation.command) {
      Context context(invocation.launch, wants_json);
      status = invocation.command(context);
    } else if (open_window && wants_window(invocation)) {
      open_window(invocation);
    } else {
      tui::run_terminal_ui(invocation.launch);
    }
    if (std::fflush(stdout) != 0 || std::ferror(stdout)) throw fail_errno("write to", "standard output").error();
    return std::to_underlying(status);
  } catch (const std::exception& error) {
    std::string message = error.what();
    for (const std::string& word : words) message = without_passwords_of(word, message);
    write(fmt::format("kcache: {}\n", printable(message)), stderr);
    if (wants_json) print_json({{"error", {{"message", message}}}});
    return std::to_underlying(Exit::wrong_call);
  }
}

}  // namespace kcache::cli
