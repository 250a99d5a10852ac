#include "session/command_actions.hpp"

#include "formats/harmless.hpp"
#include "session/session.hpp"
#include "sys/environment.hpp"
#include "sys/passwords.hpp"
#include "sys/process.hpp"
#include "sys/shell_words.hpp"

namespace kcache::app {

void offer_command(Session& session, std::string text) {
  session.prompt = {"kcache", "Any command of `kcache --help`. It runs on this cache.", std::move(text), run_command};
}

void run_command(Session& session, const std::string& text) {
  Strings words = split_words(text);
  if (words.empty()) return;
  for (std::string& word : words) word = expand_home(word);
  Strings argv{install_prefix() / "bin/kcache"};
  const Values common{{"--cache-dir", session.location()},
                      {"--python", session.python},
                      {"--source-root", session.source_root()},
                      {"--trace", session.run_choice().trace},
                      {"--run", takes_run(words.front()) && words.front() != "evict" ? session.run_choice().id : ""}};
  for (const auto& [flag, value] : common) {
    const auto options_end = std::ranges::find(words, "--");
    if (!value.empty() && std::find(words.begin(), options_end, flag) == options_end)
      argv.append_range(Strings{flag, value});
  }
  argv.append_range(words);
  Strings shown(words.begin(), std::ranges::find(words, "--"));
  shown.append_range(harmless_command(Strings(words.begin() + std::ssize(shown), words.end())));
  session.start_activity("kcache " + without_passwords(join_words(shown)), [argv](const Monitor& monitor) {
    const ProcessResult result = run_process(argv, {.monitor = monitor});
    Page page;
    if (!result.ok()) page.paragraph({{fmt::format("It {}.", result.describe_ending()), Tone::warn}});
    if (const auto lines = split_lines(trim(result.err)); !result.ok() && !lines.empty())
      page.paragraph({lines.back()});
    return page;
  });
}

}  // namespace kcache::app
