#include "formats/secrets.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "formats/harmless.hpp"
#include "sys/file.hpp"
#include "sys/passwords.hpp"
#include "sys/text.hpp"

namespace kcache {
namespace {

bool is_harmless_value(std::string_view name, std::string_view value) {
  static const RE2 numbers(R"(-?\d{1,16}(?:[.,; ]\d{1,6}){0,15})");
  static const RE2 boolean("(?i)true|false|on|off|yes|no|none");
  if (value.empty() || RE2::FullMatch(value, numbers) || RE2::FullMatch(value, boolean)) return true;
  if (is_one_of(name,
                {"TORCH_TRACE", "TORCH_LOGS", "TORCH_CUDA_ARCH_LIST", "PYTORCH_ALLOC_CONF", "PYTORCH_CUDA_ALLOC_CONF"}))
    return true;
  static const RE2 folder(R"(/[\w./-]*)");
  if (name.ends_with("_DIR") && RE2::FullMatch(value, folder)) return true;
  std::error_code ignored;
  return value.starts_with('/') && !value.contains('\0') && fs::exists(value, ignored);
}

// `rest` follows the opening quote. PyTorch escapes nothing, so a value may hold newlines, and in some versions quotes.
// In a trace it ends with its record at the latest, whose further lines start with a tab.
std::string_view quoted_value(std::string_view rest, bool is_in_record) {
  const size_t quote = std::min(rest.find('\''), rest.size());
  for (size_t end = rest.find('\n'); is_in_record && end < quote; end = rest.find('\n', end + 1)) {
    if (!rest.substr(end + 1).starts_with('\t')) return rest.substr(0, end);
  }
  const size_t line_end = rest.find_first_of("\r\n", quote);
  const std::string_view lines = rest.substr(0, line_end);
  return lines.ends_with('\'') ? lines.substr(0, lines.size() - 1) : rest.substr(0, quote);
}

// `part` lies in `text`, of which `copy` is one. What gives a trace its records stays.
void overwrite(std::string& copy, std::string_view text, std::string_view part) {
  const auto start = static_cast<size_t>(part.data() - text.data());
  for (size_t at = start; at < start + part.size(); ++at) {
    const bool is_indent = text[at] == '\t' && text[at - 1] == '\n';
    if (text[at] != '\n' && !is_indent) copy[at] = '*';
  }
}

// "L['self'].api_key == 'sk-12ab34cd'". A dictionary's key or a tokenizer's token is no secret.
std::vector<std::string_view> secrets_in_guards(std::string_view text) {
  static const RE2 last_name(R"((\w+)(?:'[\])])?$)", RE2::Latin1);
  static const RE2 secret_name(harmless_patterns::secret_name);
  static const RE2 plain_word(R"(.{0,7}|[a-z_]+|<.*>)");
  constexpr std::string_view equals = " == '";
  constexpr size_t longest_name = 80;

  std::vector<std::string_view> secrets;
  for (size_t at = find_text(text, equals); at != std::string_view::npos; at = find_text(text, equals, at + 1)) {
    const std::string_view before = text.substr(0, at).substr(at - std::min(at, longest_name));
    const std::string_view rest = text.substr(at + equals.size());
    const std::string_view value = rest.substr(0, rest.find_first_of("'\n"));
    std::string_view name;
    if (!RE2::PartialMatch(before, last_name, &name) || !RE2::FullMatch(name, secret_name)) continue;
    const bool may_be_word = name.ends_with("key") || name.ends_with("token");
    if (!may_be_word || !RE2::FullMatch(value, plain_word)) secrets.push_back(value);
  }
  return secrets;
}

}  // namespace

std::string without_environment_values(std::string_view text) {
  constexpr std::string_view opening = "os.environ['";
  constexpr std::string_view equals = "'] = '";
  std::string blanked(text);
  for (size_t at = find_text(text, opening); at != std::string_view::npos; at = find_text(text, opening, at)) {
    const bool is_in_record = at > 0 && text[at - 1] == '\t';
    at += opening.size();
    const std::string_view name = text.substr(at, text.find('\'', at) - at);
    if (!text.substr(at + name.size()).starts_with(equals)) continue;
    at += name.size() + equals.size();
    const std::string_view value = quoted_value(text.substr(at), is_in_record);
    if (!is_harmless_value(name, value)) overwrite(blanked, text, value);
    at += value.size();
  }
  for (const std::string_view password : passwords_in(text)) overwrite(blanked, text, password);
  for (const std::string_view secret : secrets_in_guards(text)) overwrite(blanked, text, secret);
  return blanked;
}

}  // namespace kcache
