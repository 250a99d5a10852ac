#include "gui/compiles_view.hpp"

#include "gui/action_widgets.hpp"
#include "gui/page_view.hpp"
#include "gui/widgets.hpp"

namespace kcache::gui {

void CompilesView::draw() {
  take_keys();
  const auto upper = [&] {
    split(
        "list", Axis::horizontal, session_.settings.share("compile list", 0.5F), [&] { draw_list(); },
        [&] { draw_summary(); });
  };
  split("compiles", Axis::vertical, session_.settings.share("compiles", 0.42F), upper, [&] { draw_stages(); });
  state_.read_chosen();
  if (const auto link = std::exchange(link_, std::nullopt)) session_.follow(*link);
}

// Tab goes from the list through the two stages. Left and right choose the stage.
void CompilesView::take_keys() {
  const bool has_stages = !state_.why_no_stages();
  if (is_pressed(ImGuiKey_Tab)) {
    const bool was_in_list = keys_move_in_list_;
    keys_move_in_list_ = !was_in_list && state_.active_pane == 1;
    state_.active_pane = was_in_list || keys_move_in_list_ ? 0 : 1;
  }
  if (is_typed(' ')) state_.toggle_mark();
  if (is_pressed(ImGuiKey_Enter)) link_ = state_.origin_link();

  const ImVec2 step = arrow_step();
  const int pages = static_cast<int>(is_pressed(ImGuiKey_PageDown)) - static_cast<int>(is_pressed(ImGuiKey_PageUp));
  const int rows = static_cast<int>(step.y) + 20 * pages;
  if (step.x != 0 && has_stages) state_.step_stage(static_cast<int>(step.x));
  if (rows == 0) return;
  if (keys_move_in_list_ || !has_stages) return state_.choose(static_cast<std::ptrdiff_t>(state_.chosen()) + rows);
  const app::CompilesState::Pane& pane = state_.pane(state_.active_pane);
  const int last_line = std::max(1, state_.open()->codes.at(pane.stage).line_count());
  state_.pick_line(state_.active_pane, std::clamp(pane.highlight.target + rows, 1, last_line));
}

void CompilesView::draw_list() {
  constexpr std::array widths{4.6F, 0.0F, 4.0F, 4.0F, 0.0F};  // In em; those with 0 share the rest.
  const app::Table& table = state_.rows();
  if (!ImGui::BeginTable("list", widths.size(),
                         ImGuiTableFlags_ScrollY | ImGuiTableFlags_PadOuterX | ImGuiTableFlags_NoSavedSettings))
    return;
  for (const float width : widths)
    ImGui::TableSetupColumn("", width > 0 ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch,
                            width > 0 ? em(width) : 1);
  ImGui::TableSetupScrollFreeze(0, 1);
  ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
  for (const app::Column& column : table.columns) {
    ImGui::TableNextColumn();
    draw_cell({column.title, app::Tone::dim}, column.fit);
  }

  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(table.rows.size()));
  if (shown_choice_ != state_.chosen()) clipper.IncludeItemByIndex(static_cast<int>(state_.chosen()));
  while (clipper.Step()) {
    for (int row = clipper.DisplayStart; row < clipper.DisplayEnd; ++row) draw_row(static_cast<size_t>(row));
  }
  ImGui::EndTable();
}

void CompilesView::draw_row(size_t position) {
  const app::Table& table = state_.rows();
  const bool is_chosen = position == state_.chosen();
  ImGui::TableNextRow();
  ImGui::TableNextColumn();
  ImGui::PushID(static_cast<int>(position));
  if (ImGui::Selectable("##row", is_chosen, ImGuiSelectableFlags_SpanAllColumns | ImGuiSelectableFlags_AllowOverlap)) {
    keys_move_in_list_ = true;
    state_.choose(static_cast<std::ptrdiff_t>(position));
  }
  ImGui::PopID();
  if (is_chosen && !ImGui::IsWindowAppearing() && std::exchange(shown_choice_, position) != position) {
    const float top = ImGui::GetItemRectMin().y - ImGui::GetWindowPos().y;
    if (top < em(1.5F) || top > ImGui::GetWindowHeight() - em(1.5F)) ImGui::SetScrollHereY();
  }
  ImGui::SameLine(0, 0);
  if (state_.is_marked(position)) {
    text({"● ", app::Tone::warn});
    ImGui::SameLine(0, 0);
  }
  for (const auto [cell, column] : std::views::zip(table.rows[position], table.columns)) {
    if (&column != table.columns.data()) ImGui::TableNextColumn();
    draw_cell(cell, column.fit);
  }
}

void CompilesView::draw_summary() {
  panel("summary", {0, 0}, palette().panel, [&] {
    if (toggle_button("Mark", state_.is_marked(state_.chosen()))) state_.toggle_mark();
    tooltip("To compare another compile with this one. Key: Space");
    ImGui::SameLine();
    action_buttons(session_, app::View::compiles);
    if (const auto clicked = draw_page(state_.page())) link_ = clicked;
  });
}

void CompilesView::draw_stages() {
  if (const auto notice = state_.why_no_stages()) return empty_state(*notice);
  fitted_panel("origin", 0, [&] {
    app::Page page;
    page.paragraph(state_.origin_line());
    if (const auto clicked = draw_page(page)) link_ = clicked;
  });
  split(
      "stages", Axis::horizontal, session_.settings.share("compile stages", 0.5F), [&] { draw_stage(0); },
      [&] { draw_stage(1); });
}

void CompilesView::draw_stage(size_t pane) {
  const CompileDetail& detail = state_.open()->detail;
  fitted_panel("names", palette().panel, [&] {
    const size_t shown = state_.pane(pane).stage;
    for (size_t stage = 0; stage < detail.main_stages; ++stage) {
      const std::string name = replace_all(detail.stages[stage].name, "backward-", "bw ");
      if (toggle_button(name.c_str(), stage == shown)) state_.show_stage(pane, stage);
      ImGui::SameLine(0, em(0.1F));
      if (ImGui::GetContentRegionAvail().x < em(5)) ImGui::NewLine();
    }
    if (toggle_button("more…", shown >= detail.main_stages)) ImGui::OpenPopup("others");
    if (shown >= detail.main_stages) fitted_text({detail.stages[shown].name, app::Tone::strong});
    if (!ImGui::BeginPopup("others")) return;
    for (size_t stage = detail.main_stages; stage < detail.stages.size(); ++stage) {
      if (text_choice(detail.stages[stage].name, stage == shown)) state_.show_stage(pane, stage);
    }
    ImGui::EndPopup();
  });
  const app::CompilesState::Pane& shown = state_.pane(pane);
  if (const auto line =
          code_.at(pane).draw(state_.open()->codes.at(shown.stage), shown.highlight, state_.margin(pane))) {
    keys_move_in_list_ = false;
    state_.pick_line(pane, *line);
  }
}

}  // namespace kcache::gui
