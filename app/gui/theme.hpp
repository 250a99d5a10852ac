#pragma once

#include <imgui.h>

#include <array>

#include "cache/entry.hpp"
#include "report/code.hpp"
#include "report/page.hpp"

namespace kcache::gui {

// Colour carries meaning on a quiet background, and lives here rather than in the views.
struct Palette {
  ImU32 background, panel, raised, border, text, strong, dim, accent, good, warn, bad, selection, lit;
  std::array<ImU32, 8> syntax;  // By app::Syntax.
};

struct Fonts {
  ImFont* text = nullptr;
  ImFont* bold = nullptr;
  ImFont* code = nullptr;
};

// Call once, after ImGui's context is made.
void load_fonts();
[[nodiscard]] const Fonts& fonts();

void apply_theme(bool is_light, float scale);
[[nodiscard]] const Palette& palette();

[[nodiscard]] ImU32 colour_of(app::Tone tone);
[[nodiscard]] ImU32 colour_of(Kind kind);
[[nodiscard]] ImU32 series_colour(size_t index);  // For things that only need telling apart.
[[nodiscard]] ImU32 faded(ImU32 colour, float alpha);

// Lengths are written in units of the text's height, so that they follow the scale.
[[nodiscard]] float em(float count = 1);

}  // namespace kcache::gui
