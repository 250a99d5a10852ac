#include "runs/hook.hpp"

#include <re2/re2.h>

#include <ranges>

#include "formats/harmless.hpp"
#include "formats/shell_text.hpp"
#include "sys/assets.hpp"
#include "sys/json.hpp"
#include "sys/shell_words.hpp"
#include "sys/writable_folder.hpp"

namespace kcache {
namespace {

constexpr std::string_view path_assignment = "PYTHONPATH=";

// Whether the words after this one may still be assignments, and not yet a program's arguments.
bool precedes_program(std::string_view word) {
  static const RE2 pattern(R"((?s)\w+=.*|-i|export|exec|(?:/usr)?(?:/bin/)?env)");
  return RE2::FullMatch(word, pattern);
}

// The one that counts among the words of a command.
template <class Words>
auto find_path_assignment(Words& words) {
  const auto program = std::ranges::find_if_not(words, precedes_program);
  const auto sets_path = [](std::string_view word) { return word.starts_with(path_assignment); };
  const auto last = std::ranges::find_last_if(words.begin(), program, sets_path);
  return last.empty() ? nullptr : &last.front();
}

std::string keep_in_shell_text(const std::string& text, const fs::path& folder) {
  if (text.contains("<<")) return text;  // The lines of a here-document are no commands.
  std::string changed = text;
  const auto commands = simple_commands(text);
  for (const auto& words : commands | std::views::reverse) {
    const std::string_view* word = find_path_assignment(words);
    if (!word) continue;
    const bool is_empty = split_words(*word).front() == path_assignment;
    const size_t value_start = static_cast<size_t>(word->data() - text.data()) + path_assignment.size();
    if (!is_empty) changed.insert(value_start, quote_word(folder.native()) + ":");
  }
  return changed;
}

}  // namespace

Hook::Hook(const fs::path& journal, const fs::path& trace_folder, const Json& guest_settings)
    : trace_folder_(trace_folder) {
  const Json patterns{{"compile_variable", harmless_patterns::compile_variable},
                      {"plain_value", harmless_patterns::plain_value},
                      {"plain_setting", harmless_patterns::plain_setting},
                      {"secret_name", harmless_patterns::secret_name}};
  const Json settings{{"journal", journal.native()}, {"trace_folder", trace_folder.native()}, {"patterns", patterns}};
  Values files{{"sitecustomize.py", std::string(asset("python/sitecustomize.py"))},
               {"recorder.py", std::string(asset("python/recorder.py"))},
               {"settings.json", dump_json(settings)}};
  if (!guest_settings.is_null()) {
    fs::create_directory(folder_ / "kcache_guest");
    for (const auto& [name, text] : assets_in("python/guest")) files[fmt::format("kcache_guest/{}", name)] = text;
    files["kcache_guest/settings.json"] = dump_json(guest_settings);
  }

  // A job that becomes another user cannot write its trace, and then needs the hook to carry on.
  for (const auto& [name, text] : files) {
    must(write_file(folder_ / name, text));
    fs::permissions(folder_ / name, static_cast<fs::perms>(0644));
  }
  fs::permissions(folder_.path(), static_cast<fs::perms>(0755));
}

Values Hook::environment() const {
  const auto own_path = environment_variable("PYTHONPATH");
  const std::string path = folder_.path().native() + (own_path ? ":" + *own_path : "/.");  // See `start` there.
  return {{"PYTHONPATH", path}, {"TORCH_TRACE", trace_folder_}};
}

Strings Hook::keep_in(Strings command) const {
  if (const auto text = find_shell_text(command)) command[*text] = keep_in_shell_text(command[*text], folder_.path());
  if (std::string* word = find_path_assignment(command)) {
    const bool is_empty = *word == path_assignment;
    word->insert(path_assignment.size(), folder_.path().native() + (is_empty ? "" : ":"));
  }
  return command;
}

}  // namespace kcache
