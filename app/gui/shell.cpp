#include "gui/shell.hpp"

#include <algorithm>
#include <cctype>

#include "gui/action_widgets.hpp"
#include "gui/activity_pane.hpp"
#include "gui/autotune_view.hpp"
#include "gui/overview_view.hpp"
#include "gui/plan_dialog.hpp"
#include "gui/timeline_view.hpp"
#include "gui/widgets.hpp"
#include "report/browse_pages.hpp"
#include "sys/process.hpp"

namespace kcache::gui {

using app::Span;
using app::Tone;
using app::View;

Shell::Shell(app::Session& session) : session_(session), entries_(session), source_(session), open_pane_(session) {
  ImGuiIO& io = ImGui::GetIO();
  io.IniFilename = nullptr;
  io.ConfigInputTextCursorBlink = false;  // A blinking cursor would keep the window awake.
  load_fonts();
}

void Shell::prepare(float scale) {
  const std::pair wanted{session_.settings.is_light, scale * session_.settings.zoom};
  if (std::exchange(applied_theme_, wanted) != wanted) apply_theme(wanted.first, wanted.second);
}

void Shell::draw() {
  ImGui::SetNextWindowPos({0, 0});
  ImGui::SetNextWindowSize(ImGui::GetIO().DisplaySize);
  ImGui::PushStyleVar(ImGuiStyleVar_WindowPadding, {0, 0});
  ImGui::Begin("kcache", nullptr,
               ImGuiWindowFlags_NoDecoration | ImGuiWindowFlags_NoMove | ImGuiWindowFlags_NoScrollWithMouse);
  ImGui::PopStyleVar();

  take_keys();
  fitted_panel("top", palette().panel, [&] { draw_top_bar(); });
  const float status_height = ImGui::GetFrameHeight() + ImGui::GetStyle().ItemSpacing.y;
  if (ImGui::BeginChild("view", {0, -status_height}, 0, ImGuiWindowFlags_NoScrollbar)) {
    if (session_.activity.title.empty())
      draw_view();
    else
      split(
          "work", Axis::vertical, session_.settings.share("work", 0.68F), [&] { draw_view(); },
          [&] { draw_activity(session_); });
  }
  ImGui::EndChild();
  draw_status_bar();
  draw_dialogs();
  ImGui::End();

  if (const std::string text = std::exchange(session_.clipboard, ""); !text.empty())
    ImGui::SetClipboardText(text.c_str());
  if (const Strings editor = std::exchange(session_.editor_to_start, {}); !editor.empty()) {
    if (const Result<> started = start_detached(editor); !started)
      session_.status = {started.error().what(), Tone::bad};
  }
}

void Shell::take_keys() {
  float& zoom = session_.settings.zoom;
  if (ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKey_Equal)) zoom = std::min(zoom * 1.1F, 3.0F);
  if (ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKey_Minus)) zoom = std::max(zoom / 1.1F, 0.6F);
  if (ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKey_0)) zoom = 1;
  if (!keys_are_free()) return;
  if (ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKey_O)) session_.is_opening = true;
  if (ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKey_P) || is_typed(':')) palette_.open();
  if (ImGui::IsKeyChordPressed(ImGuiMod_Alt | ImGuiKey_LeftArrow) || ImGui::IsKeyPressed(ImGuiKey_MouseX1, false))
    session_.go_back();
  if (ImGui::IsKeyChordPressed(ImGuiMod_Alt | ImGuiKey_RightArrow) || ImGui::IsKeyPressed(ImGuiKey_MouseX2, false))
    session_.go_forward();
  if (ImGui::IsKeyPressed(ImGuiKey_Escape, false)) session_.close_something();
  if (is_typed('/')) session_.go_to(View::entries);
  take_action_keys(session_);
}

void Shell::draw_top_bar() {
  ImGui::AlignTextToFramePadding();
  text({"kcache", Tone::strong});
  ImGui::SameLine(0, em(0.8F));
  if (button("‹", session_.can_go_back() ? "" : "Back")) session_.go_back();
  ImGui::SameLine(0, em(0.15F));
  if (button("›", session_.can_go_forward() ? "" : "Forward")) session_.go_forward();
  for (const app::ViewTraits& tab : app::views()) {
    std::string label(tab.name);
    label.front() = static_cast<char>(std::toupper(label.front()));
    ImGui::SameLine(0, em(&tab == app::views().data() ? 1.2F : 0.2F));
    if (toggle_button(label.c_str(), session_.view == tab.view)) session_.go_to(tab.view);
    tooltip(fmt::format("Key: {}", tab.key));
  }

  const float buttons = em(15.2F);
  ImGui::SameLine(0, em(1.2F));
  if (ImGui::BeginChild("path",
                        {std::max(1.0F, ImGui::GetContentRegionAvail().x - buttons), ImGui::GetFrameHeight()})) {
    ImGui::AlignTextToFramePadding();
    fitted_text({session_.title(), Tone::dim});
  }
  ImGui::EndChild();
  ImGui::SameLine();
  if (ImGui::Button("Open…")) session_.is_opening = true;
  ImGui::SameLine();
  if (ImGui::Button("Actions…")) palette_.open();
  tooltip("Key: Ctrl+P or :");
  ImGui::SameLine();
  if (ImGui::Button("?")) session_.shows_help = true;
  ImGui::SameLine();
  bool& is_light = session_.settings.is_light;
  if (ImGui::Button(is_light ? "Dark" : "Light", {-FLT_MIN, 0})) is_light = !is_light;
}

void Shell::draw_view() {
  if (session_.comparison) return comparison_.draw(session_);
  if (const auto notice = app::why_empty(session_, session_.view))
    return session_.cache() || session_.tasks.running("scan") ? empty_state(*notice) : draw_start_screen();
  switch (session_.view) {
    case View::overview: return draw_overview(session_);
    case View::entries: return entries_.draw();
    case View::source: return source_.draw();
    case View::timeline: return draw_timeline(session_);
    case View::autotune: return draw_autotune(session_);
    case View::problems: return problems_.draw();
    case View::toolchain: return toolchain_.draw();
    case View::compiles: return compiles_.draw();
  }
}

void Shell::draw_start_screen() {
  const ImVec2 room = ImGui::GetContentRegionAvail();
  const float width = std::min(room.x, em(40));
  ImGui::SetCursorPos({(room.x - width) / 2, std::max(0.0F, (room.y - em(32)) / 2)});
  panel("start", {width, 0}, 0, [&] {
    title("No cache is open");
    wrapped_text({"PyTorch makes one the first time that a program runs torch.compile.", Tone::dim});
    ImGui::Dummy({0, em(0.5F)});
    open_pane_.draw();
  });
}

void Shell::draw_status_bar() {
  ImGui::GetWindowDrawList()->AddRectFilled({0, ImGui::GetCursorScreenPos().y - ImGui::GetStyle().ItemSpacing.y},
                                            ImGui::GetIO().DisplaySize, palette().panel);
  ImGui::SetCursorPos(
      {ImGui::GetStyle().WindowPadding.x, ImGui::GetCursorPosY() - ImGui::GetStyle().ItemSpacing.y / 2});
  ImGui::AlignTextToFramePadding();
  if (session_.cache()) {
    for (const Span& span : app::headline(session_.stats())) {
      text(span.tone == Tone::plain ? Span(span.text, Tone::dim) : span);
      ImGui::SameLine();
    }
  }
  for (app::Tasks::Task& task : session_.tasks.all()) {
    if (task.title.empty()) continue;
    const size_t done = task.done;
    const size_t total = task.total;
    text({task.progress_text(), Tone::accent});
    ImGui::SameLine();
    ImGui::ProgressBar(
        total > 0 ? static_cast<float>(done) / static_cast<float>(total) : -static_cast<float>(ImGui::GetTime()),
        {em(8), 0}, "");
    ImGui::SameLine();
    ImGui::PushID(&task);
    if (ImGui::Button("Cancel")) task.cancel();
    ImGui::PopID();
    ImGui::SameLine();
  }
  fitted_text(session_.status);
}

void Shell::draw_dialogs() {
  draw_plan_dialog(session_);
  dialog("open", "Open a cache or trace", session_.is_opening, [&] {
    if (open_pane_.draw()) session_.is_opening = false;
  });
  draw_prompt_dialog(session_);
  draw_help_dialog(session_);
  palette_.draw(session_);
}

}  // namespace kcache::gui
