#include "gui/theme.hpp"

#include <span>

namespace kcache::gui {
namespace {

constexpr float base_font_size = 17;

// NOLINTBEGIN(*-avoid-c-arrays)
constexpr unsigned char plex_regular[] = {
#embed "IBMPlexSans-Regular.ttf"
};
constexpr unsigned char plex_semibold[] = {
#embed "IBMPlexSans-SemiBold.ttf"
};
constexpr unsigned char dejavu_sans[] = {
#embed "DejaVuSans.ttf"
};
constexpr unsigned char dejavu_mono[] = {
#embed "DejaVuSansMono.ttf"
};
// NOLINTEND(*-avoid-c-arrays)

constexpr ImU32 rgb(uint32_t hex) { return IM_COL32(hex >> 16U, hex >> 8U & 0xffU, hex & 0xffU, 0xff); }

constexpr Palette dark{.background = rgb(0x15171c),
                       .panel = rgb(0x1c1f26),
                       .raised = rgb(0x2a2f3a),
                       .border = rgb(0x303541),
                       .text = rgb(0xd3d8e2),
                       .strong = rgb(0xf4f6fa),
                       .dim = rgb(0x8b94a6),
                       .accent = rgb(0x6cb2ff),
                       .good = rgb(0x74cf8f),
                       .warn = rgb(0xe9b75c),
                       .bad = rgb(0xff7d78),
                       .selection = rgb(0x27405f),
                       .lit = rgb(0x3d3820),
                       .syntax = {rgb(0xd3d8e2), rgb(0xcb9bf5), rgb(0x5fcfc4), rgb(0x7fbaff), rgb(0xf0a974),
                                  rgb(0x9bd17f), rgb(0x778093), rgb(0xe9b75c)}};

constexpr Palette light{.background = rgb(0xffffff),
                        .panel = rgb(0xf4f5f8),
                        .raised = rgb(0xe3e6ec),
                        .border = rgb(0xd5d9e1),
                        .text = rgb(0x252a33),
                        .strong = rgb(0x0b0d12),
                        .dim = rgb(0x636c7c),
                        .accent = rgb(0x0b62c9),
                        .good = rgb(0x187a3a),
                        .warn = rgb(0x96610a),
                        .bad = rgb(0xc62a2a),
                        .selection = rgb(0xd2e4fb),
                        .lit = rgb(0xfff2bd),
                        .syntax = {rgb(0x252a33), rgb(0x8236c7), rgb(0x0b7a73), rgb(0x0b62c9), rgb(0xb0510c),
                                   rgb(0x2d7a1c), rgb(0x747d8c), rgb(0x96610a)}};

// Like ImGui's own style, these belong to the one window of the process.
Fonts loaded_fonts;
const Palette* current_palette = &dark;

ImFont* add_font(std::span<const unsigned char> main) {
  ImFont* font = nullptr;
  for (const std::span<const unsigned char> data : {main, std::span<const unsigned char>(dejavu_sans)}) {
    ImFontConfig config;
    config.FontDataOwnedByAtlas = false;
    config.MergeMode = font != nullptr;  // DejaVu fills in the symbols and scripts that the main face lacks.
    font = ImGui::GetIO().Fonts->AddFontFromMemoryTTF(const_cast<unsigned char*>(data.data()),
                                                      static_cast<int>(data.size()), base_font_size, &config);
  }
  return font;
}

void set_colours(ImGuiStyle& style, const Palette& colours) {
  const auto set = [&](ImU32 colour, std::initializer_list<ImGuiCol> parts) {
    for (const ImGuiCol part : parts) style.Colors[part] = ImGui::ColorConvertU32ToFloat4(colour);
  };
  set(0, {ImGuiCol_ChildBg, ImGuiCol_ScrollbarBg, ImGuiCol_TableRowBg, ImGuiCol_TableBorderLight});
  set(colours.text, {ImGuiCol_Text, ImGuiCol_InputTextCursor});
  set(colours.dim, {ImGuiCol_TextDisabled, ImGuiCol_ScrollbarGrabHovered, ImGuiCol_ScrollbarGrabActive});
  set(colours.background, {ImGuiCol_WindowBg});
  set(colours.panel, {ImGuiCol_PopupBg, ImGuiCol_TableHeaderBg});
  set(colours.raised, {ImGuiCol_FrameBg, ImGuiCol_Button});
  set(colours.border, {ImGuiCol_Border, ImGuiCol_Separator, ImGuiCol_TableBorderStrong, ImGuiCol_FrameBgHovered,
                       ImGuiCol_FrameBgActive});
  set(colours.selection,
      {ImGuiCol_Header, ImGuiCol_HeaderActive, ImGuiCol_ButtonHovered, ImGuiCol_ButtonActive, ImGuiCol_TextSelectedBg});
  set(colours.accent, {ImGuiCol_CheckMark, ImGuiCol_PlotHistogram, ImGuiCol_SeparatorHovered, ImGuiCol_SeparatorActive,
                       ImGuiCol_NavCursor});
  set(faded(colours.accent, 0.14F), {ImGuiCol_HeaderHovered});
  set(faded(colours.dim, 0.35F), {ImGuiCol_ScrollbarGrab});
  set(IM_COL32(0, 0, 0, 120), {ImGuiCol_ModalWindowDimBg});
}

}  // namespace

void load_fonts() { loaded_fonts = {add_font(plex_regular), add_font(plex_semibold), add_font(dejavu_mono)}; }

const Fonts& fonts() { return loaded_fonts; }

void apply_theme(bool is_light, float scale) {
  current_palette = is_light ? &light : &dark;
  ImGuiStyle style;
  style.WindowPadding = {12, 10};
  style.FramePadding = {10, 4};
  style.ItemSpacing = {8, 5};
  style.CellPadding = {6, 2};
  style.FrameRounding = style.PopupRounding = style.ScrollbarRounding = 5;
  style.ScrollbarSize = 12;
  style.WindowBorderSize = 0;
  style.ScaleAllSizes(scale);
  style.FontSizeBase = base_font_size;
  style.FontScaleDpi = scale;
  set_colours(style, *current_palette);
  ImGui::GetStyle() = style;
}

const Palette& palette() { return *current_palette; }

ImU32 colour_of(app::Tone tone) {
  const Palette& p = palette();
  return std::array{p.text, p.dim, p.strong, p.accent, p.good, p.warn, p.bad, p.text}.at(std::to_underlying(tone));
}

ImU32 colour_of(Kind kind) {
  const auto syntax = [](app::Syntax which) { return palette().syntax.at(std::to_underlying(which)); };
  if (is_kernel(kind)) return syntax(app::Syntax::string);
  if (kind == Kind::graph || kind == Kind::aoti) return syntax(app::Syntax::keyword);
  if (kind == Kind::wrapper) return syntax(app::Syntax::function);
  if (kind == Kind::autotune) return syntax(app::Syntax::number);
  return kind == Kind::triton_build ? syntax(app::Syntax::type) : palette().dim;
}

ImU32 series_colour(size_t index) {
  constexpr std::array hues{0.60F, 0.76F, 0.49F, 0.90F, 0.30F, 0.07F, 0.15F};
  return current_palette == &light ? ImColor::HSV(hues.at(index % hues.size()), 0.85F, 0.78F)
                                   : ImColor::HSV(hues.at(index % hues.size()), 0.6F, 0.98F);
}

ImU32 faded(ImU32 colour, float alpha) {
  return (colour & ~IM_COL32_A_MASK) | static_cast<ImU32>(alpha * 255) << static_cast<unsigned>(IM_COL32_A_SHIFT);
}

float em(float count) { return count * base_font_size * ImGui::GetStyle().FontScaleDpi; }

}  // namespace kcache::gui
