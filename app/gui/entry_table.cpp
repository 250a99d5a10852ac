#include "gui/entry_table.hpp"

#include <imgui_internal.h>
#include <imgui_stdlib.h>

#include <algorithm>

#include "gui/action_widgets.hpp"
#include "gui/widgets.hpp"
#include "report/cells.hpp"

namespace kcache::gui {
namespace {

using app::EntryList;
using app::Span;
using app::Tone;
using Fold = EntryList::Row::Fold;

struct ColumnSpec {
  const char* title;
  SortKey key;
  float width;  // In em; 0 takes the rest.
};

constexpr auto columns = std::to_array<ColumnSpec>({{"Name", SortKey::name, 0},
                                                    {"Kind", SortKey::kind, 4.6F},
                                                    {"State", SortKey::state, 3.4F},
                                                    {"Size", SortKey::size, 3.8F},
                                                    {"Compile", SortKey::time, 4.2F},
                                                    {"Used", SortKey::age, 4.2F}});

// A list of "all" and one value for each name. True when the choice changed.
template <class Enum>
bool filter_menu(const char* all, std::span<const std::string_view> names, std::vector<Enum>& chosen) {
  ImGui::SetNextItemWidth(em(7.5F));
  ImGui::PushID(all);
  const std::vector<Enum> before = chosen;
  if (ImGui::BeginCombo("##filter", chosen.empty() ? all : std::string(name_of(chosen.front())).c_str(),
                        ImGuiComboFlags_HeightLargest)) {
    if (ImGui::Selectable(all, chosen.empty())) chosen.clear();
    for (const auto [index, name] : std::views::enumerate(names)) {
      if (ImGui::Selectable(std::string(name).c_str(), std::ranges::contains(chosen, static_cast<Enum>(index))))
        chosen = {static_cast<Enum>(index)};
    }
    ImGui::EndCombo();
  }
  ImGui::PopID();
  return chosen != before;
}

}  // namespace

void EntryTable::draw() {
  fitted_panel("filters", 0, [&] { draw_filters(); });
  if (session_.list.rows().empty()) return empty_state(app::no_entry_fits);
  take_keys();
  draw_rows();
  if (const auto row = std::exchange(to_toggle_, std::nullopt)) session_.list.toggle(*row);
}

void EntryTable::draw_filters() {
  EntryList::Settings settings = session_.list.settings();
  if (is_typed('/') || ImGui::IsKeyChordPressed(ImGuiMod_Ctrl | ImGuiKey_F)) ImGui::SetKeyboardFocusHere();
  ImGui::SetNextItemWidth(std::max(em(6), ImGui::GetContentRegionAvail().x - em(27)));
  bool changed = ImGui::InputTextWithHint("##search", "Search names, functions and ids  ( / )", &settings.filter.text,
                                          ImGuiInputTextFlags_EscapeClearsAll);
  ImGui::SameLine();
  changed |= filter_menu("All kinds", kind_names, settings.filter.kinds);
  ImGui::SameLine();
  changed |= filter_menu("All states", state_names, settings.filter.states);
  ImGui::SameLine();
  if (session_.analysis() && session_.analysis()->run && toggle_button("This run", settings.is_of_run)) {
    settings.is_of_run = !settings.is_of_run;
    changed = true;
  }
  for (const bool is_tree : {true, false}) {
    ImGui::SameLine(0, is_tree ? em(0.5F) : em(0.1F));
    if (!toggle_button(is_tree ? "Tree" : "Flat", (settings.is_tree && settings.filter.empty()) == is_tree)) continue;
    settings.is_tree = is_tree;
    if (is_tree) settings.filter = {};
    changed = true;
  }
  if (changed) session_.arrange(std::move(settings));
}

void EntryTable::draw_rows() {
  constexpr ImGuiTableFlags flags =
      ImGuiTableFlags_ScrollY | ImGuiTableFlags_PadOuterX | ImGuiTableFlags_NoSavedSettings;
  if (!ImGui::BeginTable("entries", columns.size(), flags)) return;
  for (const ColumnSpec& column : columns) {
    const ImGuiTableColumnFlags sizing =
        column.width > 0 ? ImGuiTableColumnFlags_WidthFixed : ImGuiTableColumnFlags_WidthStretch;
    ImGui::TableSetupColumn(column.title, sizing, em(column.width));
  }
  ImGui::TableSetupScrollFreeze(0, 1);
  draw_header();

  const float height = std::round(em(1.35F));
  if (!ImGui::IsWindowAppearing() && std::exchange(session_.cursor_has_jumped, false)) {
    const float top = height * static_cast<float>(session_.cursor);
    const float visible = ImGui::GetWindowHeight() - 2 * height;
    if (top < ImGui::GetScrollY()) ImGui::SetScrollY(top);
    if (top > ImGui::GetScrollY() + visible)
      ImGui::SetScrollY(top - visible + (top > ImGui::GetScrollY() + visible + height ? visible / 2 : 0));
  }
  ImGui::PushStyleVarY(ImGuiStyleVar_CellPadding, (height - ImGui::GetTextLineHeight()) / 2);
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(session_.list.rows().size()), height);
  while (clipper.Step()) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) draw_row(static_cast<size_t>(i));
  }
  ImGui::PopStyleVar();
  ImGui::EndTable();
}

void EntryTable::draw_header() {
  EntryList::Settings settings = session_.list.settings();
  ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
  for (const auto [index, column] : std::views::enumerate(columns)) {
    ImGui::TableNextColumn();
    const bool is_sorted = column.key == settings.sort;
    const char* arrow = is_sorted ? (settings.is_reversed ? " ▴" : " ▾") : "";
    draw_cell({std::string(column.title) + arrow, is_sorted ? Tone::plain : Tone::dim},
              index < 3 ? app::Column::Fit::left : app::Column::Fit::right);
    if (!as_link()) continue;
    settings.is_reversed = is_sorted && !settings.is_reversed;
    settings.sort = column.key;
    session_.arrange(settings);
  }
}

void EntryTable::draw_row(size_t index) {
  const EntryList::Row& row = session_.list.rows()[index];
  const Entry* entry = row.entry;
  const bool is_selected = entry && std::ranges::contains(session_.selection(), session_.cache()->index_of(*entry));

  ImGui::PushID(static_cast<int>(index));
  ImGui::TableNextRow();
  const bool has_cursor = index == session_.cursor && !is_selected;
  if (has_cursor || (row.group && row.depth == 0))
    ImGui::TableSetBgColor(ImGuiTableBgTarget_RowBg0, has_cursor ? palette().raised : palette().panel);
  ImGui::TableNextColumn();
  const ImVec2 start = ImGui::GetCursorPos();
  if (is_selected) ImGui::PushStyleColor(ImGuiCol_HeaderHovered, palette().selection);
  if (ImGui::Selectable("##row", is_selected, ImGuiSelectableFlags_SpanAllColumns | ImGuiSelectableFlags_AllowOverlap))
    click(index);
  if (is_selected) ImGui::PopStyleColor();
  if (entry && ImGui::BeginPopupContextItem()) {
    if (!is_selected) session_.select(*entry);
    action_menu(session_);
    ImGui::EndPopup();
  }
  ImGui::SetCursorPos(start);
  draw_name(row);

  const auto cells = session_.list.cells(row);
  ImGui::TableNextColumn();
  text(cells[0].text, colour_of((entry ? *entry : (*session_.cache())[row.group->roots.front()]).kind));
  for (size_t i = 1; i < cells.size(); ++i) {
    ImGui::TableNextColumn();
    draw_cell(cells.at(i), i == 1 ? app::Column::Fit::left : app::Column::Fit::right);
  }
  ImGui::PopID();
}

void EntryTable::draw_name(const EntryList::Row& row) {
  ImGui::SetCursorPosX(ImGui::GetCursorPosX() + em(0.9F) * static_cast<float>(row.depth));
  if (row.fold != Fold::leaf || row.depth > 0) {
    const ImVec2 corner = ImGui::GetCursorScreenPos();
    if (row.fold == Fold::leaf) {
      ImGui::Dummy({em(), em()});
    } else {
      if (ImGui::InvisibleButton("fold", {em(), em()})) to_toggle_ = row;
      ImGui::RenderArrow(ImGui::GetWindowDrawList(), {corner.x, corner.y + em(0.22F)}, palette().dim,
                         row.fold == Fold::open ? ImGuiDir_Down : ImGuiDir_Right, 0.6F);
    }
    ImGui::SameLine(0, 0);
  }
  auto [name, remark] = session_.list.label(row);
  if (remark.tone == Tone::accent) std::swap(name, remark);  // A count of repeats is never cut.
  // A long name leaves room for what tells it from its namesakes.
  const float wanted = remark.text.empty() ? 0 : text_width(remark.text) + em(0.6F);
  fitted_text(name, std::min(wanted, ImGui::GetContentRegionAvail().x / 3));
  ImGui::SameLine();
  if (ImGui::GetContentRegionAvail().x > em(2)) fitted_text(remark);
}

void EntryTable::click(size_t index) {
  const auto& rows = session_.list.rows();
  const ImGuiIO& io = ImGui::GetIO();
  using enum app::Session::Selecting;
  if (!rows[index].entry) {
    to_toggle_ = rows[index];
  } else if (io.KeyShift) {
    std::vector<const Entry*> range;
    for (size_t i = std::min(session_.cursor, index); i <= std::max(session_.cursor, index) && i < rows.size(); ++i) {
      if (rows[i].entry) range.push_back(rows[i].entry);
    }
    session_.select(range, add);
  } else {
    session_.select(*rows[index].entry, io.KeyCtrl ? toggle : only);
  }
  session_.cursor = index;
}

void EntryTable::take_keys() {
  constexpr std::ptrdiff_t page = 20;
  constexpr std::ptrdiff_t far = 1 << 30;
  const ImVec2 step = arrow_step();
  if (step.y != 0) session_.move_cursor(static_cast<std::ptrdiff_t>(step.y));
  if (step.x != 0) session_.open_row(step.x > 0);
  if (is_typed(' ')) session_.mark_row();
  for (const auto& [key, rows] :
       {std::pair(ImGuiKey_PageUp, -page), {ImGuiKey_PageDown, page}, {ImGuiKey_Home, -far}, {ImGuiKey_End, far}}) {
    if (is_pressed(key)) session_.move_cursor(rows);
  }
}

}  // namespace kcache::gui
