#include "gui/entries_view.hpp"

#include "gui/action_widgets.hpp"
#include "gui/page_view.hpp"
#include "gui/widgets.hpp"
#include "report/browse_pages.hpp"

namespace kcache::gui {

void EntriesView::draw() {
  split(
      "entries", Axis::horizontal, session_.settings.share("entries", 0.57F), [&] { table_.draw(); },
      [&] { draw_detail(); });
}

void EntriesView::draw_detail() {
  const app::Inspection* inspection = session_.inspection();
  if (!inspection) return empty_state(app::why_no_code(session_).value_or(app::Notice()));
  if (inspection->code_file.empty()) return draw_summary(*inspection);

  split(
      "detail", Axis::vertical, session_.settings.share("detail", 0.58F), [&] { draw_summary(*inspection); },
      [&] {
        if (const auto line = code_.draw(inspection->code, session_.source.code_highlight()))
          session_.source.pick_code_line(*line);
      });
}

void EntriesView::draw_summary(const app::Inspection& inspection) {
  std::optional<app::Link> link;
  panel("summary", {0, 0}, palette().panel, [&] {
    draw_page(app::title_page(*inspection.detail.entry));
    if (session_.selection().size() > 1)
      text({fmt::format("and {} more selected", session_.selection().size() - 1), app::Tone::warn});
    action_buttons(session_, app::View::entries);
    ImGui::Spacing();
    link = draw_page(inspection.page);
  });
  if (link) session_.follow(*link);
}

}  // namespace kcache::gui
