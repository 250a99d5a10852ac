#pragma once

#include <cstdio>
#include <optional>
#include <string>

#include "report/page.hpp"

namespace kcache::cli {

struct TerminalStyle {
  std::optional<size_t> width;  // Nothing in a pipe, where no text is shortened or wrapped.
  bool has_colour = false;

  [[nodiscard]] static TerminalStyle of(std::FILE* stream);
};

[[nodiscard]] std::string render(const app::Page& page, const TerminalStyle& style);

void print(const app::Page& page, std::FILE* stream = stdout);
void write(std::string_view text, std::FILE* stream = stdout);

}  // namespace kcache::cli
