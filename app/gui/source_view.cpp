#include "gui/source_view.hpp"

#include "gui/action_widgets.hpp"
#include "gui/page_view.hpp"
#include "gui/widgets.hpp"
#include "report/browse_pages.hpp"

namespace kcache::gui {

using app::Span;
using app::Tone;

void SourceView::draw() {
  take_keys();
  const auto both = [&] {
    split(
        "source", Axis::horizontal, session_.settings.share("source", 0.45F), [&] { draw_model(); },
        [&] { draw_generated(); });
  };
  if (session_.source.shows_stages && session_.inspection() && !session_.inspection()->stages.empty())
    split("stages", Axis::vertical, session_.settings.share("stages", 0.62F), both, [&] { draw_stages(); });
  else
    both();
}

// Up and down go from mark to mark, or from line to line; left and right go through what the line made.
void SourceView::take_keys() {
  app::SourceLink& source = session_.source;
  if (is_pressed(ImGuiKey_Tab)) keys_move_in_model_ = !keys_move_in_model_;
  const ImVec2 step = arrow_step();
  const auto rows = static_cast<int>(step.y) + 20 * (static_cast<int>(is_pressed(ImGuiKey_PageDown)) -
                                                     static_cast<int>(is_pressed(ImGuiKey_PageUp)));
  if (rows != 0 && keys_move_in_model_) session_.follow(source.next_mark(rows > 0 ? 1 : -1));
  if (rows != 0 && !keys_move_in_model_ && session_.inspection())
    source.pick_code_line(
        std::clamp(source.code_highlight().target + rows, 1, std::max(1, session_.inspection()->code.line_count())));
  if (step.x != 0) session_.select_next_made(static_cast<int>(step.x));
}

void SourceView::draw_stages() {
  const auto& stages = session_.inspection()->stages;
  stage_code_.resize(stages.size());
  const float width = std::floor(ImGui::GetContentRegionAvail().x / static_cast<float>(stages.size()));
  for (const auto [index, stage] : std::views::enumerate(stages)) {
    if (index > 0) ImGui::SameLine(0, 1);
    ImGui::BeginChild(stage.name.c_str(), {width - 1, 0});
    fitted_panel("name", palette().panel, [&] { text({stage.name, Tone::strong}); });
    if (const auto line = stage_code_[index].draw(stage.code, session_.source.stage_highlights().at(index)))
      session_.source.pick_stage_line(index, *line);
    ImGui::EndChild();
  }
}

void SourceView::draw_model() {
  if (!session_.source.file()) return empty_state({"No model", session_.source.model_notice().text});
  fitted_panel("header", palette().panel, [&] { draw_file_menu(); });

  const app::ModelFile& file = *session_.source.file();  // NOLINT(*-optional-access): the menu only ever replaces it.
  if (const auto line = model_code_.draw(file.code, session_.source.model_highlight(), session_.source.margin()))
    session_.follow(session_.source.link_of(*line));
}

void SourceView::draw_file_menu() {
  app::SourceLink& source = session_.source;
  const app::ModelFile& file = *source.file();  // NOLINT(*-optional-access): the caller checked.
  std::string chosen;
  ImGui::SetNextItemWidth(-FLT_MIN);
  if (ImGui::BeginCombo("##file", replace_all(Span(file.path).text, "##", "#\u200a#").c_str(),
                        ImGuiComboFlags_HeightLarge)) {
    for (const std::string& path : source.files()) {
      if (text_choice({path, owner_of(path) == Owner::user ? Tone::plain : Tone::dim}, path == file.path))
        chosen = path;
    }
    ImGui::EndCombo();
  }
  if (!file.notice.text.empty()) wrapped_text(file.notice);
  wrapped_text(source.legend());
  if (chosen.empty()) return;
  source.forget_model_line();
  source.show_file(chosen);
}

void SourceView::draw_generated() {
  const app::Inspection* inspection = session_.inspection();
  const std::optional<app::Notice> notice = app::why_no_code(session_);
  if (!inspection) return empty_state(notice.value_or(app::Notice()));

  fitted_panel("header", palette().panel, [&] {
    draw_page(app::title_page(*inspection->detail.entry));
    const std::string& why_unknown = inspection->detail.provenance.why_unknown;
    if (!why_unknown.empty()) wrapped_text({why_unknown, Tone::dim});
    action_buttons(session_, app::View::source);
    draw_made_entries();
  });
  if (notice) return empty_state(*notice);
  if (const auto line = generated_code_.draw(inspection->code, session_.source.code_highlight()))
    session_.source.pick_code_line(*line);
}

void SourceView::draw_made_entries() {
  const ModelIndex::Line* picked = session_.source.picked_line();
  if (!picked) return;
  const std::vector<EntryIndex>& made = session_.source.made_by_picked_line();
  text({fmt::format("Made by line {}:", picked->frame.line), Tone::dim});

  const Entry* chosen = nullptr;
  const float row = ImGui::GetTextLineHeightWithSpacing();
  if (ImGui::BeginChild("made", {0, row * std::min(3.5F, static_cast<float>(made.size()))})) {
    ImGuiListClipper clipper;
    clipper.Begin(static_cast<int>(made.size()), row);
    while (clipper.Step()) {
      for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
        const Entry& entry = (*session_.cache())[made[static_cast<size_t>(i)]];
        if (text_choice(entry.name, &entry == session_.focus(), entry.id)) chosen = &entry;
        ImGui::SameLine();
        text(name_of(entry.kind), colour_of(entry.kind));
        ImGui::SameLine();
        fitted_text({entry.variant, Tone::dim});
      }
    }
  }
  ImGui::EndChild();
  if (chosen) session_.select_beside_model_line(*chosen);
}

}  // namespace kcache::gui
