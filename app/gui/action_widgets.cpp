#include "gui/action_widgets.hpp"

#include "gui/widgets.hpp"
#include "session/actions.hpp"

namespace kcache::gui {

void action_buttons(app::Session& session, app::View view) {
  for (const app::Action& action : app::actions()) {
    if (action.button_in != view) continue;
    const std::string_view obstacle = action.why_unavailable(session);
    if (button(std::string(action.label).c_str(), obstacle)) action.run(session);
    if (obstacle.empty()) tooltip("Key: " + app::key_name(action));
    ImGui::SameLine();
    if (ImGui::GetContentRegionAvail().x < em(7)) ImGui::NewLine();
  }
  if (ImGui::Button("More…")) ImGui::OpenPopup("actions");
  if (ImGui::BeginPopup("actions")) {
    action_menu(session);
    ImGui::EndPopup();
  }
}

void action_menu(app::Session& session) {
  for (const app::Action& action : app::actions()) {
    // The palette has them all, with the reason why one cannot be done.
    if (action.key == 0 || !action.why_unavailable(session).empty()) continue;
    if (ImGui::MenuItem(std::string(action.label).c_str(), app::key_name(action).c_str())) action.run(session);
  }
}

void take_action_keys(app::Session& session) {
  if (!keys_are_free()) return;
  for (const ImWchar key : ImGui::GetIO().InputQueueCharacters) {
    if (key < 0x80) app::take_key(static_cast<char>(key), session);
  }
}

bool is_pressed(ImGuiKey key) { return keys_are_free() && ImGui::IsKeyPressed(key); }
bool is_typed(char key) {
  return keys_are_free() && ImGui::GetIO().InputQueueCharacters.contains(static_cast<ImWchar>(key));
}

ImVec2 arrow_step() {
  const auto is_held = [](ImGuiKey arrow, char letter) {
    return (is_pressed(arrow) && !ImGui::GetIO().KeyAlt) || is_typed(letter) ? 1.0F : 0.0F;
  };
  return {is_held(ImGuiKey_RightArrow, 'l') - is_held(ImGuiKey_LeftArrow, 'h'),
          is_held(ImGuiKey_DownArrow, 'j') - is_held(ImGuiKey_UpArrow, 'k')};
}

bool keys_are_free() { return !ImGui::GetIO().WantTextInput && !ImGui::IsPopupOpen("", ImGuiPopupFlags_AnyPopup); }

}  // namespace kcache::gui
