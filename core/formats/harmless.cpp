#include "formats/harmless.hpp"

#include <re2/re2.h>

#include "formats/shell_text.hpp"
#include "sys/process.hpp"
#include "sys/shell_words.hpp"

namespace kcache {
namespace {

bool is_secret_name(std::string_view name) {
  static const RE2 pattern(harmless_patterns::secret_name);
  return RE2::FullMatch(name, pattern);
}

bool is_plain_value(std::string_view value) {
  static const RE2 pattern(harmless_patterns::plain_value);
  std::error_code ignored;
  return RE2::FullMatch(value, pattern) || (!value.contains('\0') && fs::exists(value, ignored));
}

bool is_plain_assignment(std::string_view name, std::string_view value) {
  static const RE2 setting(harmless_patterns::plain_setting);
  if (is_secret_name(name)) return false;
  return is_plain_value(value) || RE2::FullMatch(fmt::format("{}={}", name, value), setting);
}

// Scripts and launchers are known by their names too, since a journal is also read on other machines.
bool is_program_word(const std::string& word) {
  static const RE2 by_name(
      R"([\w./~-]+\.(?:py|sh)|(?:[\w./~-]*/)?(?:python[\d.]*t?|torchrun|accelerate|deepspeed|srun|mpirun|vllm))"
      R"(|run|launch|serve|cd|exec|exit|export|set|source|unset|if|then|else|fi|for|in|while|until|do|done|[{}!\[\]])");
  return RE2::FullMatch(word, by_name) || (!word.contains('\0') && find_program(word));
}

// Takes the words of one command in their order.
class WordFilter {
 public:
  enum class Within : uint8_t { command, shell_text };
  explicit WordFilter(Within within) : within_(within) {}

  std::string operator()(const std::string& word) {
    std::string kept = harmless(word);
    has_python_ = (has_python_ || word.contains("python") || word.contains("torchrun")) && !word.ends_with(".py");
    previous_ = word;
    return kept;
  }

 private:
  [[nodiscard]] std::string harmless(const std::string& word) const {
    static const RE2 long_option(R"(--(?:[a-z][a-z\d_.-]{0,60})?)");
    static const RE2 short_option(R"(-[a-zA-Z]{0,3}|-[a-zA-Z]\d{1,4})");
    static const RE2 dotted_name(R"([a-zA-Z_][\w.]*)");
    // What ends in '=' may be Base64.
    static const RE2 assignment(R"((?s)((?:--?|\+{1,2}|~)?[a-zA-Z_][\w.-]{0,80})=([^=].*))");
    static const RE2 empty_assignment(R"([A-Z_]+=)");

    const bool follows_secret_option = previous_.starts_with('-') && is_secret_name(previous_);
    if (RE2::FullMatch(word, long_option) || is_variable_use(word)) return word;
    if (follows_secret_option) return std::string(hidden_value);
    if (is_plain_value(word) || is_program_word(word)) return word;
    if (RE2::FullMatch(word, short_option) || RE2::FullMatch(word, empty_assignment)) return word;
    if (has_python_ && is_one_of(previous_, {"-m", "--module"}) && RE2::FullMatch(word, dotted_name)) return word;

    std::string_view name;
    std::string_view value;
    if (!RE2::FullMatch(word, assignment, &name, &value)) return std::string(hidden_value);
    return is_plain_assignment(name, value) || is_variable_use(value) ? word : fmt::format("{}={}", name, hidden_value);
  }

  [[nodiscard]] bool is_variable_use(std::string_view word) const {
    static const RE2 pattern(R"(\$(?:[A-Z_]+|\{[A-Z_]+\}|[\d@*$?]))");
    return within_ == Within::shell_text && RE2::FullMatch(word, pattern);
  }

  Within within_;
  std::string previous_;
  bool has_python_ = false;  // Before its script.
};

std::string harmless_shell_text(std::string_view text) {
  std::string kept;
  const auto* rest = text.begin();
  for (const auto& command : simple_commands(text)) {
    WordFilter filter(WordFilter::Within::shell_text);
    for (const std::string_view quoted : command) {
      const std::string word = join(split_words(quoted), "");
      const std::string harmless = filter(word);
      kept.append(rest, quoted.begin()).append(harmless == word ? quoted : harmless);
      rest = quoted.end();
    }
  }
  return kept.append(rest, text.end());
}

}  // namespace

Strings harmless_command(const Strings& command) {
  static const RE2 program(R"([\w./~+-]+)");
  const std::optional<size_t> shell_text = find_shell_text(command);
  WordFilter filter(WordFilter::Within::command);
  Strings kept;
  for (const std::string& word : command) {
    const std::string harmless = filter(word);
    if (kept.empty() && RE2::FullMatch(word, program))
      kept.push_back(word);
    else
      kept.push_back(kept.size() == shell_text ? harmless_shell_text(word) : harmless);
  }
  return kept;
}

Values compile_variables(const Strings& environment) {
  static const RE2 bears_on_compiling(harmless_patterns::compile_variable);
  Values variables;
  for (const std::string& assignment : environment) {
    const std::string name = assignment.substr(0, assignment.find('='));
    const std::string_view value = text_after(assignment, "=");
    if (name != "TORCH_TRACE" && RE2::FullMatch(name, bears_on_compiling))
      variables[name] = is_plain_assignment(name, value) ? value : hidden_value;
  }
  return variables;
}

}  // namespace kcache
