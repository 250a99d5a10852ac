#include "session/editor.hpp"

#include "sys/environment.hpp"
#include "sys/shell_words.hpp"

namespace kcache::app {

Strings editor_command(const fs::path& file, int line) {
  Strings argv = split_words(environment_variable("VISUAL").value_or(environment_variable("EDITOR").value_or("")));
  if (argv.empty()) return argv;
  const std::string path = fs::absolute(file);  // So that no editor takes it for a flag.
  const std::string editor(file_name(argv.front()));
  if (is_one_of(editor, {"code", "codium", "cursor"}))
    argv.append_range(Strings{"--goto", fmt::format("{}:{}", path, line)});
  else if (is_one_of(editor, {"subl", "zed", "hx"}))
    argv.push_back(fmt::format("{}:{}", path, line));
  else
    argv.append_range(Strings{fmt::format("+{}", line), path});
  return argv;
}

}  // namespace kcache::app
