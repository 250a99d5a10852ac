#include "gui/widgets.hpp"

#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include <algorithm>

namespace kcache::gui {

using app::Span;
using app::Tone;

ScopedFont::ScopedFont(Tone tone, float size) {
  constexpr float code_size = 0.85F;  // The monospaced face is much larger to the eye.
  ImFont* font = tone == Tone::strong ? fonts().bold : fonts().text;
  ImGui::PushFont(tone == Tone::code ? fonts().code : font,
                  ImGui::GetStyle().FontSizeBase * size * (tone == Tone::code ? code_size : 1));
}

float text_width(std::string_view text) { return text.empty() ? 0 : ImGui::CalcTextSize(text.begin(), text.end()).x; }

void text(std::string_view text, ImU32 colour) {
  ImGui::PushStyleColor(ImGuiCol_Text, colour);
  ImGui::TextUnformatted(text.begin(), text.end());
  ImGui::PopStyleColor();
}

void text(const Span& span) {
  const ScopedFont font(span.tone);
  text(span.text, colour_of(span.tone));
}

void wrapped_text(const Span& span) {
  ImGui::PushTextWrapPos();
  text(span);
  ImGui::PopTextWrapPos();
}

void right_aligned(const Span& span) {
  const ScopedFont font(span.tone);
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() +
                       std::max(0.0F, ImGui::GetContentRegionAvail().x - text_width(span.text)));
  text(span.text, colour_of(span.tone));
}

void fitted_text(const Span& span, float room_left_after) {
  const float line_height = ImGui::GetTextLineHeight();
  const ScopedFont font(span.tone);
  const float room = ImGui::GetContentRegionAvail().x - room_left_after;
  const float width = text_width(span.text);
  ImVec2 start = ImGui::GetCursorScreenPos();
  start.y += ImGui::GetCurrentWindow()->DC.CurrLineTextBaseOffset + (line_height - ImGui::GetTextLineHeight()) * 0.7F;
  ImGui::Dummy({std::min(width, room), line_height});
  ImGui::PushStyleColor(ImGuiCol_Text, colour_of(span.tone));
  ImGui::RenderTextEllipsis(ImGui::GetWindowDrawList(), start, {start.x + room, start.y + line_height}, start.x + room,
                            span.text.data(), span.text.data() + span.text.size(), nullptr);
  ImGui::PopStyleColor();
  if (width > room) tooltip(span.text);
}

void label_within(ImVec2 position, float right_edge, std::string_view label, ImU32 colour) {
  if (label.empty() || right_edge - position.x < em()) return;
  ImGui::PushStyleColor(ImGuiCol_Text, colour);
  ImGui::RenderTextEllipsis(ImGui::GetWindowDrawList(), {std::round(position.x), std::round(position.y)},
                            {right_edge, position.y + em(2)}, right_edge, label.begin(), label.end(), nullptr);
  ImGui::PopStyleColor();
}

void draw_cell(const Span& cell, app::Column::Fit fit) {
  if (!cell.bar) return fit == app::Column::Fit::right ? right_aligned(cell) : fitted_text(cell);
  const ImVec2 from{ImGui::GetCursorScreenPos().x, ImGui::GetCursorScreenPos().y + em(0.22F)};
  const float width = ImGui::GetContentRegionAvail().x;
  ImGui::Dummy({width, ImGui::GetTextLineHeight()});
  if (*cell.bar > 0)
    ImGui::GetWindowDrawList()->AddRectFilled(from, {from.x + std::max(2.0F, width * *cell.bar), from.y + em(0.62F)},
                                              faded(palette().accent, 0.7F), em(0.12F));
}

bool line_input(const char* hint, std::string& line) {
  if (!ImGui::IsAnyItemActive() && !ImGui::IsAnyMouseDown() && !ImGui::IsMouseReleased(ImGuiMouseButton_Left))
    ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(-FLT_MIN);
  // Taking the keyboard would select it all, and the next key would replace what an action filled in.
  const auto keep_text = [](ImGuiInputTextCallbackData* box) {
    if (ImGui::GetCurrentContext()->ActiveIdIsJustActivated)
      box->CursorPos = box->SelectionStart = box->SelectionEnd = box->BufTextLen;
    return 0;
  };
  return ImGui::InputTextWithHint("##line", hint, &line, ImGuiInputTextFlags_CallbackAlways, keep_text);
}

void tooltip(std::string_view tip) {
  if (ImGui::IsItemHovered(ImGuiHoveredFlags_AllowWhenDisabled | ImGuiHoveredFlags_AllowWhenOverlappedByItem))
    show_tooltip(tip);
}

void show_tooltip(std::string_view tip) {
  if (!ImGui::BeginTooltip()) return;
  ImGui::PushTextWrapPos(em(40));
  text(Span(tip));
  ImGui::PopTextWrapPos();
  ImGui::EndTooltip();
}

bool as_link() {
  if (!ImGui::IsItemHovered()) return false;
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  const ImVec2 end = ImGui::GetItemRectMax();
  ImGui::GetWindowDrawList()->AddLine({ImGui::GetItemRectMin().x, end.y}, end, palette().accent);
  return ImGui::IsMouseClicked(ImGuiMouseButton_Left);
}

bool button(const char* label, std::string_view obstacle) {
  ImGui::BeginDisabled(!obstacle.empty());
  const bool is_clicked = ImGui::Button(label);
  ImGui::EndDisabled();
  if (!obstacle.empty()) tooltip(obstacle);
  return is_clicked;
}

void title(std::string_view words) {
  const ScopedFont font(Tone::strong, 1.25F);
  text(words, palette().strong);
}

bool toggle_button(const char* label, bool is_on) {
  ImGui::PushStyleColor(ImGuiCol_Button, is_on ? palette().selection : 0);
  ImGui::PushStyleColor(ImGuiCol_Text, is_on ? palette().strong : palette().dim);
  const bool is_clicked = ImGui::Button(label);
  ImGui::PopStyleColor(2);
  return is_clicked;
}

void empty_state(const app::Notice& notice) {
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float width = std::min(em(26), room.x - em(2));
  ImGui::SetCursorPos(
      {ImGui::GetCursorPosX() + (room.x - width) / 2, ImGui::GetCursorPosY() + std::max(0.0F, room.y / 2 - em(4))});
  ImGui::BeginGroup();
  ImGui::PushTextWrapPos(ImGui::GetCursorPosX() + width);
  text({notice.title, Tone::strong});
  text({notice.explanation, Tone::dim});
  ImGui::PopTextWrapPos();
  ImGui::EndGroup();
}

bool text_choice(const Span& span, bool is_chosen, std::string_view id) {
  if (id.empty()) id = span.text;
  const ImVec2 start = ImGui::GetCursorPos();
  ImGui::PushID(static_cast<int>(std::hash<std::string_view>()(id)));
  const bool is_clicked = ImGui::Selectable("##choice", is_chosen);
  ImGui::PopID();
  ImGui::SetCursorPos(start);
  fitted_text(span);
  return is_clicked;
}

const app::PaletteItem* choice_list(std::span<const app::PaletteItem> items, int& cursor, float height) {
  const int step = static_cast<int>(ImGui::IsKeyPressed(ImGuiKey_DownArrow)) -
                   static_cast<int>(ImGui::IsKeyPressed(ImGuiKey_UpArrow));
  cursor = std::clamp(cursor + step, 0, std::max(static_cast<int>(items.size()) - 1, 0));
  const app::PaletteItem* chosen =
      ImGui::IsKeyPressed(ImGuiKey_Enter, false) && !items.empty() ? &items[cursor] : nullptr;
  panel("items", {0, height}, 0, [&] {
    if (items.empty()) text({"Nothing fits.", Tone::dim});
    for (const auto [index, item] : std::views::enumerate(items)) {
      if (text_choice(item.label, index == cursor)) chosen = &item;
      if (index == cursor && step != 0) ImGui::SetScrollHereY();
      if (item.remark.text.empty()) continue;
      ImGui::SameLine();
      right_aligned(item.remark);
    }
  });
  return chosen;
}

void panel(const char* id, ImVec2 size, ImU32 background, const std::function<void()>& draw, ImGuiChildFlags flags) {
  ImGui::PushStyleColor(ImGuiCol_ChildBg, background);
  const bool is_visible = ImGui::BeginChild(id, size, flags | ImGuiChildFlags_AlwaysUseWindowPadding);
  ImGui::PopStyleColor();
  if (is_visible) draw();
  ImGui::EndChild();
}

void fitted_panel(const char* id, ImU32 background, const std::function<void()>& draw) {
  panel(id, {0, 0}, background, draw, ImGuiChildFlags_AutoResizeY);
}

void dialog(const char* id, std::string_view heading, bool& is_open, const std::function<void()>& draw) {
  if (is_open && !ImGui::IsPopupOpen(id)) ImGui::OpenPopup(id);
  const ImVec2 screen = ImGui::GetIO().DisplaySize;
  ImGui::SetNextWindowPos({screen.x / 2, screen.y / 2}, ImGuiCond_Always, {0.5F, 0.5F});
  ImGui::SetNextWindowSize({std::min(em(46), screen.x - em(2)), 0});
  ImGui::PushStyleVar(ImGuiStyleVar_WindowRounding, em(0.5F));
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {em(1.2F), em()});
  const bool is_shown = ImGui::BeginPopupModal(id, nullptr, ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove);
  ImGui::PopStyleVar(2);
  if (!is_shown) return;
  if (is_open) {
    title(heading);
    ImGui::SameLine(ImGui::GetWindowWidth() - em(3));
    if (toggle_button("✕", false) || ImGui::IsKeyPressed(ImGuiKey_Escape)) is_open = false;
    draw();
  }
  if (!is_open) ImGui::CloseCurrentPopup();
  ImGui::EndPopup();
}

void split(const char* id, Axis axis, float& share, const std::function<void()>& first,
           const std::function<void()>& second) {
  const size_t along = axis == Axis::horizontal ? 0 : 1;
  const ImVec2 origin = ImGui::GetCursorScreenPos();
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float grip = std::round(em(0.25F));
  const float divide = std::round(room[along] * share);
  const auto place = [&](float from, float length) {
    ImVec2 position = origin;
    ImVec2 size = room;
    position[along] += from;
    size[along] = std::max(length, 1.0F);
    ImGui::SetCursorScreenPos(position);
    return size;
  };
  const auto pane = [](const char* name, ImVec2 size, const std::function<void()>& draw) {
    if (ImGui::BeginChild(name, size, 0, ImGuiWindowFlags_NoScrollbar | ImGuiWindowFlags_NoScrollWithMouse)) draw();
    ImGui::EndChild();
  };

  ImGui::PushID(id);
  pane("first", place(0, divide), first);
  ImGui::InvisibleButton("divider", place(divide, grip));
  const bool is_hot = ImGui::IsItemHovered() || ImGui::IsItemActive();
  if (is_hot) ImGui::SetMouseCursor(axis == Axis::horizontal ? ImGuiMouseCursor_ResizeEW : ImGuiMouseCursor_ResizeNS);
  if (ImGui::IsItemActive()) share = std::clamp(share + ImGui::GetIO().MouseDelta[along] / room[along], 0.15F, 0.85F);
  ImGui::GetWindowDrawList()->AddRectFilled(ImGui::GetItemRectMin(), ImGui::GetItemRectMax(),
                                            is_hot ? palette().accent : palette().raised);
  pane("second", place(divide + grip, room[along] - divide - grip), second);
  ImGui::PopID();
}

}  // namespace kcache::gui
