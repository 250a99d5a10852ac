#include "gui/plan_dialog.hpp"

#include <imgui.h>
#include <imgui_stdlib.h>

#include "gui/page_view.hpp"
#include "gui/widgets.hpp"

namespace kcache::gui {
namespace {

bool labelled_input(const char* label, const char* hint, std::string& value) {
  ImGui::BeginGroup();
  ImGui::AlignTextToFramePadding();
  text({label, app::Tone::dim});
  ImGui::SetNextItemWidth(em(10));
  ImGui::PushID(label);
  const bool is_edited = ImGui::InputTextWithHint("##value", hint, &value);
  ImGui::PopID();
  ImGui::EndGroup();
  return is_edited;
}

bool draw_prune_form(app::PruneForm& form) {
  bool is_edited = false;
  for (const app::PruneField& field : app::prune_fields) {
    is_edited |= labelled_input(field.label, field.hint, form.*field.text);
    ImGui::SameLine();
  }
  ImGui::NewLine();
  for (const auto& [label, is_on] : app::prune_switches) {
    is_edited |= ImGui::Checkbox(label, &(form.*is_on));
    ImGui::SameLine(0, em());
  }
  ImGui::NewLine();
  ImGui::Separator();
  return is_edited;
}

}  // namespace

void draw_plan_dialog(app::Session& session) {
  app::Upkeep& upkeep = session.upkeep;
  bool is_open = upkeep.proposal.has_value();
  const std::string verb = upkeep.proposal ? upkeep.proposal->verb : "";
  dialog("plan", verb, is_open, [&] {
    if (!upkeep.proposal) return;
    if (verb == "Prune" && draw_prune_form(upkeep.prune_form)) upkeep.propose_prune();
    draw_page(upkeep.proposal->page);
    ImGui::Spacing();
    const bool is_yes = !ImGui::GetIO().WantTextInput && ImGui::GetIO().InputQueueCharacters.contains('y');
    if (button((verb + " now (y)").c_str(), upkeep.why_not_ready()) || is_yes) upkeep.confirm();
    ImGui::SameLine();
    if (ImGui::Button("Cancel") || !upkeep.proposal) is_open = false;
  });
  if (!is_open && upkeep.proposal) upkeep.dismiss();
}

}  // namespace kcache::gui
