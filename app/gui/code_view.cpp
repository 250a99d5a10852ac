#include "gui/code_view.hpp"

#include <algorithm>
#include <cmath>

#include "gui/widgets.hpp"

namespace kcache::gui {
namespace {

void put(ImVec2 position, std::string_view text, ImU32 colour) {
  if (!text.empty()) ImGui::GetWindowDrawList()->AddText(position, colour, text.begin(), text.end());
}

// Gives where they end.
float put_tokens(ImVec2 position, const std::vector<app::Token>& tokens) {
  const float right_edge = ImGui::GetWindowPos().x + ImGui::GetWindowWidth();
  for (const app::Token& token : tokens) {
    if (position.x > right_edge) break;
    put(position, token.text, palette().syntax.at(std::to_underlying(token.syntax)));
    position.x +=
        ImGui::GetFont()->CalcTextSizeA(ImGui::GetFontSize(), FLT_MAX, 0, token.text.begin(), token.text.end()).x;
  }
  return position.x;
}

}  // namespace

std::optional<int> CodeView::draw(const app::Code& code, const app::Highlight& highlight, const app::Margin& margin) {
  const ScopedFont font(app::Tone::code);
  const float row = std::round(ImGui::GetTextLineHeight() * 1.3F);
  const float cell = text_width("0");
  const float numbers_end = cell * static_cast<float>(std::to_string(code.line_count()).size() + 1);
  const float code_start = numbers_end + cell * static_cast<float>(margin.columns + 2);

  ImGui::SetNextWindowContentSize({code_start + cell * static_cast<float>(code.longest_line() + 2),
                                   row * static_cast<float>(code.line_count() + 1)});
  std::optional<int> clicked;
  if (ImGui::BeginChild("code", {0, 0}, 0, ImGuiWindowFlags_HorizontalScrollbar)) {
    const float height = ImGui::GetWindowHeight();
    const float scroll = ImGui::GetScrollY();
    if (!ImGui::IsWindowAppearing() && std::exchange(shown_revision_, highlight.revision) != highlight.revision) {
      // A lit line that is in sight stays where it is, so that the code does not jump under a click.
      const float top = row * static_cast<float>(highlight.target - 1);
      if (highlight.lines.empty())
        ImGui::SetScrollY(top);
      else if (top < scroll || top > scroll + height - 2 * row)
        ImGui::SetScrollY(top - row * std::round(height / row / 3));
    }

    const ImVec2 origin = ImGui::GetCursorScreenPos();
    const ImVec2 corner = ImGui::GetWindowPos();
    const int last = std::min(code.line_count(), static_cast<int>((scroll + height) / row) + 1);
    for (int line = static_cast<int>(scroll / row) + 1; line <= last; ++line) {
      const float top = origin.y + row * static_cast<float>(line - 1);
      const float baseline = top + std::round((row - ImGui::GetTextLineHeight()) / 2);
      const ImVec2 from{corner.x, top};
      const ImVec2 to{corner.x + ImGui::GetWindowWidth(), top + row};
      const bool is_lit = std::ranges::binary_search(highlight.lines, line);
      const bool is_hovered = ImGui::IsWindowHovered() && ImGui::IsMouseHoveringRect(from, to);
      if (is_lit || is_hovered)
        ImGui::GetWindowDrawList()->AddRectFilled(from, to, is_lit ? palette().lit : faded(palette().accent, 0.08F));
      if (is_hovered && ImGui::IsMouseClicked(ImGuiMouseButton_Left)) clicked = line;

      const std::string number = std::to_string(line);
      put({origin.x + numbers_end - text_width(number), baseline}, number,
          is_lit ? palette().warn : faded(palette().dim, 0.7F));
      const app::Annotation annotation = margin.of(line);
      if (annotation.heat > 0)
        ImGui::GetWindowDrawList()->AddRectFilled(from, to, faded(palette().bad, 0.3F * annotation.heat));
      float mark_start = origin.x + numbers_end + cell;
      for (const app::Span& mark : annotation.marks) {
        put({mark_start, baseline}, mark.text, colour_of(mark.tone));
        mark_start += text_width(mark.text);
      }
      const float code_end = put_tokens({origin.x + code_start, baseline}, code.tokens(line));
      put({code_end + 2 * cell, baseline}, annotation.remark.text, faded(colour_of(annotation.remark.tone), 0.85F));
      if (is_hovered && !annotation.remark.text.empty()) show_tooltip(annotation.remark.text);
    }
  }
  ImGui::EndChild();
  return clicked;
}

}  // namespace kcache::gui
