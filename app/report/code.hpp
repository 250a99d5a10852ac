#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "report/page.hpp"

namespace kcache::app {

enum class Syntax : uint8_t { plain, keyword, type, function, number, string, comment, directive };

struct Token {
  std::string_view text;
  Syntax syntax;
};

// What stands beside a line of code.
struct Annotation {
  Line marks;      // For the margin.
  Span remark;     // After the code.
  float heat = 0;  // From 0 to 1.
};

struct Margin {
  int columns = 0;
  std::function<Annotation(int line)> of = [](int) { return Annotation(); };
};

// A source file, ready to show. Lines are highlighted one at a time, so only those on screen cost anything.
class Code {
 public:
  // In generated Python a triple-quoted string is a kernel, and is highlighted as code.
  enum class Language : uint8_t { python, generated_python, cpp, ir };

  Code() = default;
  Code(std::string_view text, Language language);

  [[nodiscard]] static Language language_of_generated(std::string_view path);

  [[nodiscard]] int line_count() const { return static_cast<int>(lines_.size()); }
  [[nodiscard]] size_t longest_line() const { return longest_line_; }
  [[nodiscard]] std::vector<Token> tokens(int line) const;  // Lines count from 1.

  [[nodiscard]] std::string_view text(int line) const { return lines_.at(static_cast<size_t>(line - 1)); }

  // The first line that starts with one of these after its indent, or 0.
  [[nodiscard]] int find_line(std::initializer_list<std::string_view> starts) const;

 private:
  Language language_ = Language::ir;
  std::vector<std::string> lines_;
  std::vector<bool> in_docstring_;
  size_t longest_line_ = 0;
};

}  // namespace kcache::app
