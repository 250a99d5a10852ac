#include "gui/autotune_view.hpp"

#include "gui/action_widgets.hpp"
#include "gui/page_view.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "report/cells.hpp"
#include "report/tuning_pages.hpp"

namespace kcache::gui {
namespace {

void draw_table_list(app::AutotuneState& state) {
  text({format_count(state.tables().size(), "timing table"), app::Tone::dim});
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(state.tables().size()));
  while (clipper.Step()) {
    for (auto i = static_cast<size_t>(clipper.DisplayStart); std::cmp_less(i, clipper.DisplayEnd); ++i) {
      const app::Line label = app::table_label(state.tables()[i]);
      if (text_choice(label[0], i == state.chosen(), std::to_string(i))) state.choose(i);
      ImGui::SameLine();
      fitted_text(label[1]);
      fitted_text(label[2]);
      ImGui::Spacing();
    }
  }
}

std::optional<app::Link> draw_choices(app::AutotuneState& state) {
  const app::Table& table = state.rows();
  const auto count = static_cast<int>(std::min<size_t>(table.columns.size(), 64));
  if (!ImGui::BeginTable("choices", count,
                         ImGuiTableFlags_ScrollY | ImGuiTableFlags_RowBg | ImGuiTableFlags_PadOuterX |
                             ImGuiTableFlags_NoSavedSettings))
    return std::nullopt;
  for (const auto [index, column] : std::views::enumerate(table.columns) | std::views::take(count)) {
    const bool stretches = column.fit != app::Column::Fit::right;
    const float least = std::max(text_width(column.title),
                                 text_width(index == 1 || column.title.starts_with("Shared") ? "00.0 KiB" : "0000"));
    ImGui::TableSetupColumn("", stretches ? ImGuiTableColumnFlags_WidthStretch : ImGuiTableColumnFlags_WidthFixed,
                            stretches ? 1 : least + em(0.3F));
  }
  ImGui::TableSetupScrollFreeze(0, 1);
  ImGui::TableNextRow(ImGuiTableRowFlags_Headers);
  std::optional<size_t> sorted;
  for (const auto [index, column] : std::views::enumerate(table.columns) | std::views::take(count)) {
    ImGui::TableNextColumn();
    draw_cell({column.title, app::Tone::dim}, column.fit);
    if (as_link()) sorted = index;
  }

  std::optional<app::Link> link;
  ImGuiListClipper clipper;
  clipper.Begin(static_cast<int>(table.rows.size()));
  while (clipper.Step()) {
    for (int i = clipper.DisplayStart; i < clipper.DisplayEnd; ++i) {
      ImGui::TableNextRow();
      for (const auto [cell, column] : std::views::zip(table.rows[i], table.columns) | std::views::take(count)) {
        ImGui::TableNextColumn();
        draw_cell(cell, column.fit);
        if (cell.link.to != app::Link::To::nothing && as_link()) link = cell.link;
      }
    }
  }
  ImGui::EndTable();
  if (sorted) state.sort_by(*sorted);
  return link;
}

// The values stand evenly apart, since they are mostly powers of two. A line joins the best of each.
std::optional<app::Link> draw_points(const app::AutotuneState& state) {
  const auto all = state.plot_series();
  const Choice* library = state.table().library_call();
  double slowest = library ? library->milliseconds.value_or(0) : 1e-9;
  for (const auto& series : all) slowest = std::max(slowest, series.choices.back()->milliseconds.value_or(0));

  const ImVec2 corner = ImGui::GetCursorScreenPos();
  const ImVec2 from{corner.x + em(4), corner.y + em(0.8F)};
  const ImVec2 to{corner.x + ImGui::GetContentRegionAvail().x, corner.y + ImGui::GetContentRegionAvail().y - em(1.3F)};
  const auto y_at = [&](std::optional<double> time) {
    return std::lerp(to.y, from.y, static_cast<float>(time.value_or(0) / slowest));
  };
  ImDrawList& list = *ImGui::GetWindowDrawList();
  for (const double time : {0.0, slowest / 2, slowest}) {
    list.AddLine({from.x, y_at(time)}, {to.x, y_at(time)}, palette().border);
    label_within({corner.x, y_at(time) - em(0.5F)}, from.x, format_milliseconds(time), palette().dim);
  }
  if (library) {
    list.AddLine({from.x, y_at(library->milliseconds)}, {to.x, y_at(library->milliseconds)}, palette().warn);
    label_within({to.x - text_width("library call"), y_at(library->milliseconds) - em()}, FLT_MAX, "library call",
                 palette().warn);
  }

  const Choice* hovered = nullptr;
  const float step = (to.x - from.x) / static_cast<float>(std::max<size_t>(all.size(), 1));
  for (const auto [index, series] : std::views::enumerate(all)) {
    const float x = from.x + step * (static_cast<float>(index) + 0.5F);
    const std::string value = app::Span(series.value).text;
    label_within({std::max(x - step / 2, x - text_width(value) / 2), to.y + em(0.2F)}, x + step / 2, value,
                 palette().text);
    if (index > 0)
      list.AddLine({x - step, y_at(all[index - 1].choices.front()->milliseconds)},
                   {x, y_at(series.choices.front()->milliseconds)}, faded(palette().accent, 0.5F), em(0.1F));
    for (const Choice* choice : series.choices) {
      const ImVec2 point{x, y_at(choice->milliseconds)};
      list.AddCircleFilled(point, em(0.27F),
                           choice == state.table().winner() ? palette().good : faded(palette().accent, 0.65F));
      if (ImGui::IsWindowHovered() &&
          ImGui::IsMouseHoveringRect({x - em(0.5F), point.y - em(0.3F)}, {x + em(0.5F), point.y + em(0.3F)}))
        hovered = choice;
    }
  }
  if (!hovered) return std::nullopt;
  show_tooltip(fmt::format("{}: {}", format_milliseconds(hovered->milliseconds.value_or(0)),
                           parameters_text(*hovered, &state.parameters())));
  return hovered->entry && ImGui::IsMouseClicked(ImGuiMouseButton_Left)
             ? std::optional(app::name_cell(*hovered->entry).link)
             : std::nullopt;
}

std::optional<app::Link> draw_plot(app::AutotuneState& state) {
  ImGui::AlignTextToFramePadding();
  text({"Time against", app::Tone::dim});
  for (const std::string& name : state.parameters()) {
    ImGui::SameLine(0, em(0.3F));
    if (toggle_button(replace_all(app::Span(name).text, "#", "").c_str(), name == state.plotted())) state.plot(name);
  }
  return draw_points(state);
}

}  // namespace

void draw_autotune(app::Session& session) {
  app::AutotuneState& state = session.autotune;
  if (const float step = arrow_step().y; step > 0 || (step < 0 && state.chosen() > 0))
    state.choose(step > 0 ? state.chosen() + 1 : state.chosen() - 1);

  std::optional<app::Link> link;
  const auto choices = [&] {
    fitted_panel("verdict", 0, [&] { draw_page(state.verdict()); });
    if (const auto clicked = draw_choices(state)) link = clicked;
  };
  const auto plot = [&] {
    panel("plot", {0, 0}, 0, [&] {
      if (const auto clicked = draw_plot(state)) link = clicked;
    });
  };
  split(
      "autotune", Axis::horizontal, session.settings.share("autotune", 0.26F),
      [&] { panel("tables", {0, 0}, palette().panel, [&] { draw_table_list(state); }); },
      [&] {
        state.parameters().empty() ? choices()
                                   : split("plot", Axis::vertical, session.settings.share("plot", 0.6F), choices, plot);
      });
  if (link) session.follow(*link);
}

}  // namespace kcache::gui
