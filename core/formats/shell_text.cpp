#include "formats/shell_text.hpp"

#include <re2/re2.h>

#include <algorithm>

namespace kcache {
namespace {

constexpr std::string_view command_ends = ";&|()\n";
constexpr std::string_view word_ends = ";&|()\n<> \t";

size_t end_of_shell_word(std::string_view text, size_t start) {
  char quote = 0;
  for (size_t at = start; at < text.size(); ++at) {
    const char c = text[at];
    if (quote == 0 && word_ends.contains(c)) return at;
    if (c == '\\' && quote != '\'')
      ++at;
    else if (c == quote)
      quote = 0;
    else if (quote == 0 && (c == '\'' || c == '"'))
      quote = c;
  }
  return text.size();
}

}  // namespace

std::optional<size_t> find_shell_text(const Strings& command) {
  static const RE2 text_option("-[a-z]*c[a-z]*");
  const auto is_shell = [](const std::string& word) {
    return is_one_of(file_name(word), {"sh", "bash", "dash", "zsh", "ksh"});
  };
  const auto shell = std::ranges::find_if(command, is_shell);
  if (shell == command.end()) return std::nullopt;
  for (auto word = shell + 1; word + 1 < command.end(); ++word) {
    if (RE2::FullMatch(*word, text_option)) return word + 1 - command.begin();
    if (!word->starts_with('-') && !(word - 1)->ends_with('o')) break;  // A script, and not the `pipefail` of -o.
  }
  return std::nullopt;
}

std::vector<std::vector<std::string_view>> simple_commands(std::string_view text) {
  std::vector<std::vector<std::string_view>> commands(1);
  for (size_t at = 0; at < text.size();) {
    if (text.substr(at).starts_with("\\\n")) {
      at += 2;
    } else if (word_ends.contains(text[at])) {
      if (command_ends.contains(text[at]) && !commands.back().empty()) commands.emplace_back();
      ++at;
    } else {
      const size_t end = end_of_shell_word(text, at);
      commands.back().push_back(text.substr(at, end - at));
      at = end;
    }
  }
  return commands;
}

}  // namespace kcache
