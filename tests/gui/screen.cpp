#include "gui/screen.hpp"

#include <imgui_internal.h>

namespace kcache::test {

Screen::Screen(app::Launch launch) : session_(std::move(launch), [] {}) {
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {1500, 1100};
  io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
  io.ConfigInputTrickleEventQueue = true;
  settle();
}

void Screen::settle() {
  for (int frame = 0; frame < 8; ++frame) {
    wait_for_tasks(session_);
    ImGui::GetIO().DeltaTime = 0.05F;
    shell_.prepare(1);
    ImGui::NewFrame();
    shell_.draw();
    ImGui::Render();
  }
  read_glyphs();
}

void Screen::read_glyphs() {
  std::map<std::pair<float, float>, unsigned> by_texture_corner;
  auto& sizes = ImGui::GetIO().Fonts->Builder->BakedPool;
  for (int i = 0; i < sizes.Size; ++i) {
    for (const ImFontGlyph& glyph : sizes[i].Glyphs) {
      if (glyph.Visible) by_texture_corner[{glyph.U1, glyph.V0}] = glyph.Codepoint;
    }
  }
  text_.clear();
  places_.clear();
  for (const ImDrawList* list : ImGui::GetDrawData()->CmdLists) {
    for (const ImDrawVert& vertex : list->VtxBuffer) {
      const auto glyph = by_texture_corner.find({vertex.uv.x, vertex.uv.y});
      if (glyph == by_texture_corner.end()) continue;
      std::array<char, 5> bytes{};
      ImTextCharToUtf8(bytes.data(), glyph->second);
      text_ += bytes.data();
      places_.resize(text_.size(), {vertex.pos.x - 2, vertex.pos.y + 3});
    }
  }
}

std::optional<ImVec2> Screen::find(std::string_view text) const {
  const size_t at = text_.find(replace_all(text, " ", ""));
  return at == std::string::npos ? std::nullopt : std::optional(places_[at]);
}

void Screen::click(std::string_view text) {
  INFO("clicking '" << text << "' on a screen with: " << text_);
  REQUIRE(shows(text));
  const ImVec2 place = find(text).value_or(ImVec2());
  ImGui::GetIO().AddMousePosEvent(place.x, place.y);
  settle();
  for (const bool is_down : {true, false}) ImGui::GetIO().AddMouseButtonEvent(ImGuiMouseButton_Left, is_down);
  settle();
}

void Screen::type(const char* text) {
  ImGui::GetIO().AddInputCharactersUTF8(text);
  settle();
}

void Screen::press(ImGuiKey key) {
  for (const bool is_down : {true, false}) ImGui::GetIO().AddKeyEvent(key, is_down);
  settle();
}

}  // namespace kcache::test
