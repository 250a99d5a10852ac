#include "gui/comparison_view.hpp"

#include "gui/page_view.hpp"
#include "gui/theme.hpp"
#include "gui/widgets.hpp"

namespace kcache::gui {

void ComparisonView::draw(app::Session& session) {
  const std::shared_ptr<const app::SideBySide> comparison = session.comparison;
  const auto summary = [&] {
    panel("summary", {0, 0}, palette().panel, [&] {
      title("Compared");
      ImGui::SameLine(ImGui::GetContentRegionAvail().x - em(2.6F));
      if (toggle_button("Close", false)) session.comparison = nullptr;
      if (const auto link = draw_page(comparison->summary)) session.follow(*link);
    });
  };
  const auto side = [&](size_t i) {
    const app::SideBySide::Side& shown = comparison->sides.at(i);
    fitted_panel("title", 0, [&] { fitted_text({shown.title, app::Tone::strong}); });
    sides_.at(i).draw(shown.code, shown.differences);
  };
  split("comparison", Axis::vertical, session.settings.share("comparison", 0.4F), summary, [&] {
    split("sides", Axis::horizontal, session.settings.share("sides", 0.5F), [&] { side(0); }, [&] { side(1); });
  });
}

}  // namespace kcache::gui
