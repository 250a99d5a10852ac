#include "gui/overview_view.hpp"

#include "gui/action_widgets.hpp"
#include "gui/page_view.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"

namespace kcache::gui {
namespace {

// Halves the tiles by size and the box along its longer side, which keeps them in order and roughly square.
void draw_tiles(std::span<const app::SizeTile> tiles, ImVec2 from, ImVec2 to, std::optional<app::Link>& clicked) {
  if (tiles.empty() || to.x - from.x < 3 || to.y - from.y < 3) return;
  if (tiles.size() > 1) {
    const auto total = std::ranges::fold_left(tiles | std::views::transform(&app::SizeTile::bytes), 1.0, std::plus());
    size_t count = 0;
    double part = 0;
    while (count == 0 || (count + 1 < tiles.size() && part + static_cast<double>(tiles[count].bytes) / 2 < total / 2))
      part += static_cast<double>(tiles[count++].bytes);
    const size_t axis = to.x - from.x > 2 * (to.y - from.y) ? 0 : 1;  // Labels want width.
    ImVec2 first_end = to;
    ImVec2 second_start = from;
    first_end[axis] = second_start[axis] =
        std::round(std::lerp(from[axis], to[axis], static_cast<float>(part / total)));
    draw_tiles(tiles.first(count), from, first_end, clicked);
    return draw_tiles(tiles.subspan(count), second_start, to, clicked);
  }
  const app::SizeTile& tile = tiles.front();
  const bool is_hovered = ImGui::IsWindowHovered() && ImGui::IsMouseHoveringRect(from, to);
  constexpr size_t calm_colours = 3;  // The later ones would read as warnings.
  const ImU32 colour =
      tile.file.empty() ? palette().dim : series_colour(std::hash<std::string>()(tile.file) % calm_colours);
  ImGui::GetWindowDrawList()->AddRectFilled(from, {to.x - 2, to.y - 2}, faded(colour, is_hovered ? 0.5F : 0.28F),
                                            em(0.2F));
  const std::string name = app::Span(tile.name).text;
  const float line = ImGui::GetTextLineHeight();
  if (to.y - from.y > line + em(0.3F))
    label_within({from.x + em(0.4F), from.y + em(0.15F)}, to.x - em(0.3F), name, palette().strong);
  if (to.y - from.y > 2 * line + em(0.3F))
    label_within({from.x + em(0.4F), from.y + em(0.15F) + line}, to.x - em(0.3F), format_bytes(tile.bytes),
                 palette().text);
  if (!is_hovered) return;
  ImGui::SetMouseCursor(ImGuiMouseCursor_Hand);
  show_tooltip(fmt::format("{}: {}", name, format_bytes(tile.bytes)));
  if (ImGui::IsMouseClicked(ImGuiMouseButton_Left)) clicked = tile.link;
}

}  // namespace

void draw_overview(app::Session& session) {
  const app::Analysis& analysis = *session.analysis();
  std::optional<app::Link> link;
  const auto draw_answers = [&] {
    title("What happened");
    if (const auto clicked = draw_page(analysis.answers)) link = clicked;
    ImGui::Spacing();
    action_buttons(session, app::View::overview);
  };
  const auto draw_costs = [&] {
    title("What it cost");
    if (const auto clicked = draw_page(analysis.costs)) link = clicked;
    ImGui::Spacing();
    if (const auto clicked = draw_page(analysis.elsewhere)) link = clicked;
    if (analysis.sizes.empty()) return;
    ImGui::Spacing();
    text({"On disk, by file and function", app::Tone::dim});
    const ImVec2 from = ImGui::GetCursorScreenPos();
    const ImVec2 size{ImGui::GetContentRegionAvail().x, std::clamp(ImGui::GetContentRegionAvail().y, em(6), em(20))};
    ImGui::Dummy(size);
    draw_tiles(analysis.sizes, from, {from.x + size.x, from.y + size.y}, link);
  };
  split(
      "overview", Axis::horizontal, session.settings.share("overview", 0.56F),
      [&] { panel("answers", {0, 0}, 0, draw_answers); }, [&] { panel("costs", {0, 0}, palette().panel, draw_costs); });
  if (link) session.follow(*link);
}

}  // namespace kcache::gui
