#include "gui/activity_pane.hpp"

#include "gui/page_view.hpp"
#include "gui/widgets.hpp"

namespace kcache::gui {
namespace {

void draw_output(const std::string& output, bool follows_end) {
  const ScopedFont font(app::Tone::code);
  if (ImGui::BeginChild("output", {0, 0}, 0, ImGuiWindowFlags_HorizontalScrollbar)) {
    text(output, palette().text);
    if (follows_end && ImGui::GetScrollY() >= ImGui::GetScrollMaxY()) ImGui::SetScrollHereY(1);
  }
  ImGui::EndChild();
}

}  // namespace

void draw_activity(app::Session& session) {
  const bool is_running = session.tasks.running(app::Activity::channel) != nullptr;
  std::optional<app::Link> link;
  bool is_closed = false;
  const auto draw_heading = [&] {
    ImGui::AlignTextToFramePadding();
    text({session.activity.title + (is_running ? "…" : ""), app::Tone::strong});
    ImGui::SameLine(ImGui::GetContentRegionAvail().x - em(2.6F));
    is_closed = toggle_button("Close", false);
  };
  const auto draw_report = [&] {
    panel("report", {0, 0}, palette().panel, [&] {
      draw_heading();
      link = draw_page(session.activity.report);
    });
  };
  if (session.tasks.output().empty()) {
    draw_report();
  } else if (session.activity.report.blocks().empty()) {
    panel("report", {0, 0}, palette().panel, [&] {
      draw_heading();
      draw_output(session.tasks.output(), is_running);
    });
  } else {
    split("activity", Axis::horizontal, session.settings.share("activity", 0.55F), draw_report,
          [&] { panel("live", {0, 0}, 0, [&] { draw_output(session.tasks.output(), is_running); }); });
  }
  if (link) session.follow(*link);
  if (is_closed) session.activity = {};
}

}  // namespace kcache::gui
