#include "gui/problems_view.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include "gui/action_widgets.hpp"
#include "gui/page_view.hpp"
#include "gui/widgets.hpp"

namespace kcache::gui {

using app::Tone;

void ProblemsView::draw() {
  split(
      "problems", Axis::horizontal, session_.settings.share("problems", 0.55F), [&] { draw_problems(); },
      [&] { draw_log(); });
}

void ProblemsView::draw_problems() {
  if (!session_.cache()) return empty_state(app::no_cache_for_problems);
  std::optional<app::Link> link;
  panel("list", {0, 0}, 0, [&] {
    const app::Analysis* analysis = session_.analysis() ? &*session_.analysis() : nullptr;
    if (analysis && analysis->failures) {
      title("In this run");
      link = draw_page(*analysis->failures);
      ImGui::Spacing();
    }
    title("In this cache");
    action_buttons(session_, app::View::problems);
    ImGui::Spacing();
    if (!session_.doctor.problems) return;
    if (const auto clicked = draw_page(*session_.doctor.problems)) link = clicked;
  });
  if (link) session_.follow(*link);
}

void ProblemsView::draw_log() {
  panel("log", {0, 0}, palette().panel, [&] {
    title("In a log");
    wrapped_text({"Paste the output of a job that failed, on any system, or the path of its log file.", Tone::dim});
    {
      const ScopedFont font(Tone::code);
      if (ImGui::InputTextMultiline("##log", &log_, {-FLT_MIN, em(12)})) session_.doctor.explain(log_);
    }
    const bool pastes = ImGui::Button("Paste");
    ImGui::SameLine();
    if (ImGui::Button("Clear") || pastes) {
      const char* text = pastes ? ImGui::GetClipboardText() : nullptr;
      log_ = text ? text : "";
      session_.doctor.explain(log_);
    }
    ImGui::Spacing();
    if (session_.doctor.explanation) draw_page(*session_.doctor.explanation);
  });
}

}  // namespace kcache::gui
