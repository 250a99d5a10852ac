// A page as lines of fixed-width text, for the commands and the terminal UI.
#pragma once

#include "report/page.hpp"

namespace kcache::app {

struct TextLine {
  Line spans;                        // Padding included, and bars as their characters.
  const Verbatim* source = nullptr;  // The block that the line is a part of, if it is one to copy.
};

// A command leaves a line that is too long to the terminal, so that it can be copied whole.
enum class Overflow : uint8_t { keep, wrap };

// With no `width`, nothing is shortened or wrapped.
[[nodiscard]] std::vector<TextLine> page_text(const Page& page, std::optional<size_t> width,
                                              Overflow overflow = Overflow::keep);

}  // namespace kcache::app
