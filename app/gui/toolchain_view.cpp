#include "gui/toolchain_view.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include "gui/action_widgets.hpp"
#include "gui/page_view.hpp"
#include "gui/widgets.hpp"

namespace kcache::gui {

using app::Tone;

void ToolchainView::draw() {
  split(
      "toolchain", Axis::horizontal, session_.settings.share("toolchain", 0.72F),
      [&] { panel("probes", {0, 0}, 0, [&] { draw_probes(); }); },
      [&] { panel("trial", {0, 0}, palette().panel, [&] { draw_trial(); }); });
}

void ToolchainView::draw_probes() {
  app::Doctor& doctor = session_.doctor;
  title("Will compiles work on this machine?");
  ImGui::AlignTextToFramePadding();
  text({"Python", Tone::dim});
  ImGui::SameLine();
  ImGui::SetNextItemWidth(em(20));
  if (ImGui::InputText("##python", &session_.python, ImGuiInputTextFlags_EnterReturnsTrue))
    doctor.run_probes({.cache = session_.folder_to_write(), .python = session_.python});
  ImGui::SameLine();
  action_buttons(session_, app::View::toolchain);
  ImGui::Spacing();
  if (doctor.toolchain) draw_page(*doctor.toolchain);
  if (const auto notice = app::why_no_probes(session_)) empty_state(*notice);
}

void ToolchainView::draw_trial() {
  title("Compile a file");
  wrapped_text(
      {"A C++, CUDA or Ascend source goes through the cache, and is loaded in a process of its own.", Tone::dim});
  ImGui::SetNextItemWidth(-FLT_MIN);
  ImGui::InputTextWithHint("##source", "The source's path", &source_);
  ImGui::SetNextItemWidth(-FLT_MIN);
  ImGui::InputTextWithHint("##symbol", "An int f(void) to call, if any", &symbol_);
  if (!button("Compile and load", source_.empty() ? "Name a source first." : session_.why_busy())) return;
  session_.start_activity(
      "Compile", [cache = session_.folder_to_write(), source = source_, symbol = symbol_, python = session_.python](
                     const Monitor& monitor) { return app::try_source(cache, source, symbol, python, monitor); });
}

}  // namespace kcache::gui
