#include "gui/timeline_view.hpp"

#include "gui/action_widgets.hpp"
#include "gui/page_view.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"
#include "report/cells.hpp"

namespace kcache::gui {
namespace {

ImU32 colour_of_phase(Phase phase) {
  return phase >= Phase::fingerprint ? palette().dim : series_colour(std::to_underlying(phase));
}

class FlameChart {
 public:
  explicit FlameChart(app::TimelineState& timeline)
      : timeline_(timeline),
        left_(ImGui::GetCursorScreenPos().x + em(6.5F)),
        width_(std::max(1.0F, ImGui::GetContentRegionAvail().x - em(7.5F))) {}

  void draw_ruler() const {
    const float top = ImGui::GetCursorScreenPos().y;
    for (const auto& [time, label] : timeline_.ticks(static_cast<int>(width_ / em(5)))) {
      ImGui::GetWindowDrawList()->AddLine({x_at(time), top},
                                          {x_at(time), ImGui::GetWindowPos().y + ImGui::GetWindowHeight()},
                                          faded(palette().border, 0.8F));
      label_within({x_at(time) + em(0.25F), top}, FLT_MAX, label, palette().dim);
    }
    ImGui::Dummy({0, ImGui::GetTextLineHeight()});
  }

  void draw_lanes() {
    ImGui::BeginChild("lanes", {0, 0}, 0, ImGuiWindowFlags_NoScrollWithMouse);
    const ImVec2 origin = ImGui::GetCursorScreenPos();
    const float height = std::round(em(1.45F));
    float top = origin.y;
    for (const app::TimelineState::Lane& lane : timeline_.lanes()) {
      if (lane.is_first) top += em(0.5F);
      if (lane.is_first)
        label_within({origin.x + em(0.7F), top + em(0.2F)}, left_, lane.track->title, palette().strong);
      if (ImGui::IsRectVisible({left_, top}, {left_ + width_, top + height})) draw_lane(lane, top, height);
      top += height;
    }
    ImGui::InvisibleButton(
        "chart", {left_ + width_ - origin.x, std::max({top - origin.y, ImGui::GetContentRegionAvail().y, 1.0F})});
    take_mouse();
    ImGui::EndChild();
  }

 private:
  [[nodiscard]] float x_at(Seconds time) const {
    const Interval& window = timeline_.window();
    return left_ + width_ * static_cast<float>(std::clamp((time - window.start) / window.length(), 0.0, 1.0));
  }

  void draw_lane(const app::TimelineState::Lane& lane, float top, float height) {
    float drawn_to = 0;
    for (const Timeline::Bar& bar : timeline_.in_sight(*lane.row)) {
      const ImVec2 from{x_at(bar.start), top};
      const ImVec2 to{std::max(x_at(bar.end) - 1, from.x + 1), top + height - 2};
      const bool is_selected = &bar == timeline_.selected();
      if (to.x < drawn_to + 1 && !is_selected) continue;  // Thousands may share a pixel.
      drawn_to = to.x;
      const bool is_hovered = ImGui::IsWindowHovered(ImGuiHoveredFlags_AllowWhenBlockedByActiveItem) &&
                              ImGui::IsMouseHoveringRect({from.x - 1, from.y}, {to.x + 1, to.y});
      if (is_hovered) hovered_ = {lane.track, &bar};

      const ImU32 colour =
          bar.phase ? colour_of_phase(*bar.phase) : colour_of(app::outcome_cell(outcome_name(*bar.compile)).tone);
      ImGui::GetWindowDrawList()->AddRectFilled(from, to, faded(colour, is_hovered ? 0.62F : 0.42F));
      if (!bar.phase) ImGui::GetWindowDrawList()->AddRectFilled(from, {to.x, from.y + em(0.15F)}, colour);
      if (is_selected) ImGui::GetWindowDrawList()->AddRect(from, to, palette().strong, 0, 0, em(0.11F));
      if (to.x - from.x > em(2))
        label_within({from.x + em(0.3F), top + em(0.2F)}, to.x - 2, app::bar_label(bar), palette().strong);
    }
  }

  void take_mouse() {
    const ImGuiIO& io = ImGui::GetIO();
    const Seconds per_pixel = timeline_.window().length() / width_;
    if (ImGui::IsItemActive() && ImGui::IsMouseDragging(ImGuiMouseButton_Left)) {
      ImGui::SetScrollY(ImGui::GetScrollY() - io.MouseDelta.y);
      return timeline_.pan(per_pixel * -io.MouseDelta.x);
    }
    if (!ImGui::IsItemHovered()) return;
    if (io.MouseWheel != 0)
      timeline_.zoom(std::pow(1.3, io.MouseWheel), timeline_.window().start + per_pixel * (io.MousePos.x - left_));
    if (io.MouseWheelH != 0) timeline_.pan(per_pixel * -em(4) * io.MouseWheelH);
    const auto [track, bar] = hovered_;
    if (!bar) return;
    show_tooltip(fmt::format("{}: {}", app::bar_label(*bar), format_duration(bar->length())));
    if (ImGui::IsItemDeactivated() && io.MouseDragMaxDistanceSqr[0] < 25) timeline_.select(*track, *bar);
    if (ImGui::IsMouseDoubleClicked(ImGuiMouseButton_Left)) timeline_.zoom_to_selection();
  }

  app::TimelineState& timeline_;
  float left_;
  float width_;
  std::pair<const Timeline::Track*, const Timeline::Bar*> hovered_;
};

void draw_legend() {
  const auto entry = [](std::string_view name, ImU32 colour) {
    text("■", colour);
    ImGui::SameLine(0, em(0.3F));
    text({name, app::Tone::dim});
  };
  for (const auto [index, name] :
       std::views::enumerate(phase_names) | std::views::take(std::to_underlying(Phase::fingerprint)))
    entry(name, colour_of_phase(static_cast<Phase>(index)));
  entry("Start-up", colour_of_phase(Phase::fingerprint));
}

}  // namespace

void draw_timeline(app::Session& session) {
  app::TimelineState& timeline = session.timeline;
  std::optional<app::Link> link;
  if (const ImVec2 step = arrow_step(); step.x != 0)
    timeline.step_along(static_cast<int>(step.x));
  else if (step.y != 0)
    timeline.step_across(static_cast<int>(step.y));
  if (is_pressed(ImGuiKey_Enter)) link = timeline.link();

  const auto draw_chart = [&] {
    fitted_panel("bar", 0, [&] {
      action_buttons(session, app::View::timeline);
      ImGui::SameLine(0, em());
      fitted_text({session.analysis()->run->title() + "  ·  The wheel zooms, and dragging pans.", app::Tone::dim});
    });
    FlameChart chart(timeline);
    chart.draw_ruler();
    chart.draw_lanes();
  };
  const auto draw_detail = [&] {
    panel("detail", {-em(17), 0}, palette().panel, [&] {
      if (const auto clicked = draw_page(timeline.detail())) link = clicked;
    });
    ImGui::SameLine(0, 0);
    panel("legend", {0, 0}, palette().panel, draw_legend);
  };
  split("timeline", Axis::vertical, session.settings.share("timeline", 0.62F), draw_chart, draw_detail);
  if (link) session.follow(*link);
}

}  // namespace kcache::gui
