#include "gui/palette_dialog.hpp"

#include <imgui_stdlib.h>

#include "gui/page_view.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "session/notices.hpp"

namespace kcache::gui {

void PaletteDialog::draw(app::Session& session) {
  const app::PaletteItem* chosen = nullptr;
  dialog("palette", "Do or go to", is_open_, [&] {
    const bool is_new = ImGui::IsWindowAppearing();
    if (is_new) query_.clear();
    if (line_input("Type a part of an action, a link, a run or an entry", query_) || is_new) {
      items_ = app::palette_items(session, query_);
      cursor_ = 0;
    }
    chosen = choice_list(items_, cursor_, std::min(em(22), ImGui::GetIO().DisplaySize.y - em(9)));
    if (chosen) is_open_ = false;
  });
  if (chosen) chosen->run(session);
}

void draw_prompt_dialog(app::Session& session) {
  bool is_open = session.prompt.has_value();
  bool is_accepted = false;
  dialog("prompt", session.prompt ? session.prompt->title : "", is_open, [&] {
    if (!session.prompt) return;
    line_input("", session.prompt->text);
    wrapped_text({session.prompt->hint, app::Tone::dim});
    is_accepted = ImGui::Button("Go") || (ImGui::IsKeyPressed(ImGuiKey_Enter, false) && !ImGui::IsWindowAppearing());
    if (is_accepted) is_open = false;
  });
  if (is_accepted) return session.accept_prompt();
  if (!is_open) session.prompt.reset();
}

void draw_help_dialog(app::Session& session) {
  dialog("help", "Keys", session.shows_help, [&] {
    panel("keys", {0, ImGui::GetIO().DisplaySize.y - em(8)}, 0, [&] { draw_page(app::help_page(session)); });
  });
}

}  // namespace kcache::gui
