#pragma once

#include <optional>
#include <string>
#include <string_view>

// The parts of Python's string handling that keys and generated modules depend on.

namespace kcache {

// str.strip(), on UTF-8.
[[nodiscard]] std::string_view python_strip(std::string_view text);

// repr() of a str, whose characters beyond ASCII are taken to be printable, and of bytes.
[[nodiscard]] std::string python_repr(std::string_view text);
[[nodiscard]] std::string python_bytes_repr(std::string_view bytes);

// The items within the first brackets of any sort in a repr: "a=1" and "b=(2, 3)" of "Name(a=1, b=(2, 3))".
[[nodiscard]] std::vector<std::string_view> bracketed_items(std::string_view text);

struct PythonLiteral {
  std::string value;
  size_t end;  // The offset after its closing quotes.
};

// The triple-quoted literal, raw or not, whose quotes start at `quotes`. Nothing when it is never closed.
[[nodiscard]] std::optional<PythonLiteral> read_triple_quoted(std::string_view code, size_t quotes);

// The classes around the function that holds `line`, as "Outer.Inner". Empty when that function is in no class or is
// not called `function`, as happens when the file has changed.
[[nodiscard]] std::string enclosing_class(std::string_view code, int line, std::string_view function);

}  // namespace kcache
