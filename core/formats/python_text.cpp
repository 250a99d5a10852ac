#include "formats/python_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>

#include "sys/text.hpp"

namespace kcache {
namespace {

constexpr size_t npos = std::string_view::npos;

constexpr auto python_blanks = std::to_array<std::string_view>(
    {" ",      "\n",     "\t",     "\v",     "\f",     "\r",     "\x1c",   "\x1d",   "\x1e",   "\x1f",
     "\u0085", "\u00a0", "\u1680", "\u2000", "\u2001", "\u2002", "\u2003", "\u2004", "\u2005", "\u2006",
     "\u2007", "\u2008", "\u2009", "\u200a", "\u2028", "\u2029", "\u202f", "\u205f", "\u3000"});

enum class HighBytes : uint8_t { keep, escape };

std::string quote(std::string_view text, HighBytes high_bytes) {
  const char mark = text.contains('\'') && !text.contains('"') ? '"' : '\'';
  std::string result(1, mark);
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (const size_t named = std::string_view("\t\n\r").find(c); named != npos) {
      result += {'\\', "tnr"[named]};
    } else if (byte < 0x20 || byte == 0x7f || (byte > 0x7f && high_bytes == HighBytes::escape)) {
      result += fmt::format("\\x{:02x}", byte);
    } else {
      if (c == mark || c == '\\') result += '\\';
      result += c;
    }
  }
  return result + mark;
}

// Only the escapes that occur in generated kernels. Like Python, this leaves an unknown one as it is.
std::string unescape(std::string_view text) {
  std::string result;
  for (size_t at = 0; (at = text.find('\\')) != npos && at + 1 < text.size(); text.remove_prefix(at + 2)) {
    result += text.substr(0, at);
    const char escaped = text[at + 1];
    if (const size_t named = std::string_view("\\'\"abfnrtv0").find(escaped); named != npos) {
      result += "\\'\"\a\b\f\n\r\t\v\0"[named];
    } else if (escaped != '\n') {
      result += {'\\', escaped};
    }
  }
  return result.append(text);
}

}  // namespace

std::string_view python_strip(std::string_view text) {
  for (size_t before = npos; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : python_blanks) {
      while (text.starts_with(blank)) text.remove_prefix(blank.size());
      while (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

std::string python_repr(std::string_view text) { return quote(text, HighBytes::keep); }

std::string python_bytes_repr(std::string_view bytes) { return "b" + quote(bytes, HighBytes::escape); }

std::vector<std::string_view> bracketed_items(std::string_view text) {
  std::vector<std::string_view> items;
  size_t start = text.find_first_of("([{");
  int depth = 0;
  char quote = 0;
  for (size_t i = start; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0) {
      if (c == quote) quote = 0;
      continue;
    }
    if (c == '\'' || c == '"') quote = c;
    depth += static_cast<int>(c == '(' || c == '[' || c == '{') - static_cast<int>(c == ')' || c == ']' || c == '}');
    if (depth > 1 || (depth == 1 && c != ',')) continue;
    if (const auto item = trim(text.substr(start + 1, i - start - 1)); !item.empty()) items.push_back(item);
    if (depth == 0) break;
    start = i;
  }
  return items;
}

std::optional<PythonLiteral> read_triple_quoted(std::string_view code, size_t quotes) {
  const std::string_view mark = code.substr(quotes, 3);
  const size_t start = quotes + mark.size();
  for (size_t close = start; (close = code.find(mark, close)) != npos; ++close) {
    const size_t backslashes = close - 1 - code.find_last_not_of('\\', close - 1);
    if (backslashes % 2 == 1) continue;
    const std::string_view body = code.substr(start, close - start);
    const bool raw = quotes > 0 && code[quotes - 1] == 'r';
    return PythonLiteral{raw ? std::string(body) : unescape(body), close + mark.size()};
  }
  return std::nullopt;
}

std::string enclosing_class(std::string_view code, int line, std::string_view function) {
  const auto lines = split_lines(code);
  if (line < 1 || std::cmp_greater(line, lines.size())) return {};

  std::string classes;
  bool in_function = false;
  size_t depth = npos;
  for (const std::string_view text : lines | std::views::take(line) | std::views::reverse) {
    const size_t indent = text.find_first_not_of(" \t");
    if (indent >= depth) continue;
    const std::string_view statement = text.substr(indent);
    if (statement.starts_with("def ") || statement.starts_with("async def ")) {
      if (in_function) break;
      if (leading_identifier(text_after(statement, "def ")) != function) return {};
      in_function = true;
      depth = indent;
    } else if (statement.starts_with("class ") && in_function) {
      classes = fmt::format("{}{}{}", leading_identifier(statement.substr(6)), classes.empty() ? "" : ".", classes);
      depth = indent;
    } else if (is_identifier_char(statement[0]) && (depth == npos || statement.ends_with(':'))) {
      depth = indent;  // The line itself or a block around it, and not a comment or the tail of a long signature.
    }
  }
  return classes;
}

}  // namespace kcache
