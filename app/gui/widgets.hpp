#pragma once

#include <imgui.h>

#include <functional>
#include <string_view>

#include "gui/theme.hpp"
#include "report/page.hpp"
#include "session/notices.hpp"
#include "session/palette.hpp"

// The window's small vocabulary. Text from a cache is never a format string or a label, so `%` and `##` mean nothing.

namespace kcache::gui {

class ScopedFont {
 public:
  explicit ScopedFont(app::Tone tone, float size = 1);
  ScopedFont(const ScopedFont&) = delete;
  ScopedFont& operator=(const ScopedFont&) = delete;
  ~ScopedFont() { ImGui::PopFont(); }
};

[[nodiscard]] float text_width(std::string_view text);

void text(std::string_view text, ImU32 colour);
void text(const app::Span& span);
void wrapped_text(const app::Span& span);
void right_aligned(const app::Span& span);

// Cut with an ellipsis where it does not fit, with the whole in a tooltip.
void fitted_text(const app::Span& span, float room_left_after = 0);

// Printable text at a place of the screen, cut at `right_edge`. It takes no room in the layout.
void label_within(ImVec2 position, float right_edge, std::string_view text, ImU32 colour);
// Aligned as its column is, or a bar that fills it.
void draw_cell(const app::Span& cell, app::Column::Fit fit);

void tooltip(std::string_view text);  // For the last item.
void show_tooltip(std::string_view text);

// A text box across the region, which keeps the keyboard. True when it was edited.
bool line_input(const char* hint, std::string& text);

// Makes the last item look and act like a link. True when it is clicked.
bool as_link();

// With an `obstacle`, it is disabled and says why.
bool button(const char* label, std::string_view obstacle);

void title(std::string_view text);

// A button that stays lit while `is_on`.
bool toggle_button(const char* label, bool is_on);

// What an empty pane says, in its middle.
void empty_state(const app::Notice& notice);

// A row of a list. `id` tells it from others with the same text.
bool text_choice(const app::Span& span, bool is_chosen, std::string_view id = {});

// A list under a text box, in which the arrows move. Gives what was clicked, or chosen with Enter.
const app::PaletteItem* choice_list(std::span<const app::PaletteItem> items, int& cursor, float height);

// A padded region with a background: of a given size, or as high as its content.
void panel(const char* id, ImVec2 size, ImU32 background, const std::function<void()>& draw, ImGuiChildFlags flags = 0);
void fitted_panel(const char* id, ImU32 background, const std::function<void()>& draw);

// A modal dialog, shown while `is_open`. Escape closes it.
void dialog(const char* id, std::string_view heading, bool& is_open, const std::function<void()>& draw);

// Two panes that fill the region, with a divider that can be dragged. `share` is the first pane's.
enum class Axis : uint8_t { horizontal, vertical };
void split(const char* id, Axis axis, float& share, const std::function<void()>& first,
           const std::function<void()>& second);

}  // namespace kcache::gui
