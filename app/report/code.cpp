#include "report/code.hpp"

#include <algorithm>
#include <cctype>

#include "sys/text.hpp"
#include "sys/unicode.hpp"

namespace kcache::app {
namespace {

constexpr size_t max_columns = 2000;

bool is_keyword(std::string_view word, Code::Language language) {
  if (is_one_of(word, {"if", "else", "for", "while", "return", "class", "break", "continue", "try"})) return true;
  if (language == Code::Language::cpp) {
    return is_one_of(word,
                     {"const",    "constexpr", "static",    "extern",      "inline",           "struct",    "template",
                      "typename", "using",     "namespace", "static_cast", "reinterpret_cast", "throw",     "catch",
                      "sizeof",   "true",      "false",     "nullptr",     "__global__",       "__device__"});
  }
  return is_one_of(word, {"def",   "import", "from",  "as",     "in",   "is",    "not",    "and",    "or",
                          "elif",  "with",   "del",   "lambda", "pass", "raise", "assert", "except", "finally",
                          "yield", "async",  "await", "None",   "True", "False", "self"});
}

bool is_type(std::string_view word) {
  return word.ends_with("_t") || is_one_of(word, {"void", "auto", "int", "long", "float", "double", "bool", "char",
                                                  "unsigned", "str", "Tensor"});
}

size_t string_length(std::string_view text) {
  size_t end = 1;
  while (end < text.size() && text[end] != text[0]) end += text[end] == '\\' ? 2 : 1;
  return std::min(end + 1, text.size());
}

Token next_token(std::string_view rest, Code::Language language) {
  const bool is_python = language == Code::Language::python || language == Code::Language::generated_python;
  const char first = rest.front();
  if (is_python ? first == '#' : rest.starts_with("//")) return {rest, Syntax::comment};
  if (rest.starts_with("'''") || rest.starts_with(R"(""")")) return {rest.substr(0, 3), Syntax::string};
  if (first == '"' || first == '\'') return {rest.substr(0, string_length(rest)), Syntax::string};
  if (const auto name = leading_identifier(rest.substr(1)); !name.empty() && std::string_view("#@%").contains(first)) {
    return {rest.substr(0, 1 + name.size()), Syntax::directive};
  }
  const std::string_view word = leading_identifier(rest);
  if (word.empty()) {
    const auto starts_token = [](char c) { return is_identifier_char(c) || std::string_view("#@%/\"'").contains(c); };
    return {{rest.begin(), std::find_if(rest.begin() + 1, rest.end(), starts_token)}, Syntax::plain};
  }
  if (std::isdigit(static_cast<unsigned char>(first))) return {word, Syntax::number};
  if (is_keyword(word, language)) return {word, Syntax::keyword};
  if (is_type(word)) return {word, Syntax::type};
  return {word, rest.substr(word.size()).starts_with('(') ? Syntax::function : Syntax::plain};
}

}  // namespace

Code::Code(std::string_view text, Language language) : language_(language) {
  bool is_open = false;
  for (const std::string_view raw : split_lines(text)) {
    lines_.push_back(shorten(printable(replace_all(raw, "\t", "    ")), max_columns));
    longest_line_ = std::max(longest_line_, std::min(lines_.back().size(), max_columns));
    size_t quotes = 0;
    for (size_t at = 0; language == Language::python && (at = raw.find(R"(""")", at)) != std::string_view::npos;
         at += 3)
      ++quotes;
    in_docstring_.push_back(is_open || (quotes > 0 && trim(raw).find('"') <= 1));
    is_open ^= quotes % 2 == 1;
  }
}

Code::Language Code::language_of_generated(std::string_view path) {
  if (path.ends_with(".py")) return Language::generated_python;
  return path.ends_with(".ttir") ? Language::ir : Language::cpp;
}

std::vector<Token> Code::tokens(int line) const {
  const auto index = static_cast<size_t>(line - 1);
  std::string_view rest = lines_.at(index);
  if (in_docstring_[index]) return {{rest, Syntax::string}};
  std::vector<Token> tokens;
  while (!rest.empty()) rest.remove_prefix(tokens.emplace_back(next_token(rest, language_)).text.size());
  return tokens;
}

int Code::find_line(std::initializer_list<std::string_view> starts) const {
  const auto found = std::ranges::find_if(lines_, [&](const std::string& line) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return trim(line).starts_with(start); });
  });
  return found == lines_.end() ? 0 : static_cast<int>(found - lines_.begin()) + 1;
}

}  // namespace kcache::app
