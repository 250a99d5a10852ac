#include "report/tuning_pages.hpp"
#include "tui/view.hpp"

namespace kcache::tui {
namespace {

class AutotuneView : public View {
 public:
  explicit AutotuneView(app::Session& session) : View(session), choices_(session), plot_(session) { pane_count = 3; }

  void draw(Canvas& canvas, Area area) override {
    app::AutotuneState& state = session.autotune;
    const auto count = static_cast<int>(state.tables().size());
    Area list = area.take_top(1 + std::min(count, std::max(area.height / 6, 2)));
    canvas.title(list, format_count(count, "timing table"), focus == 0);
    if (std::cmp_not_equal(tables_.cursor(), state.chosen())) tables_.move_to(static_cast<int>(state.chosen()));
    const auto draw_row = [&](Area row, int index) {
      const Area whole = row;
      for (const app::Span& span : app::table_label(state.tables()[index])) {
        row.take_left(1);
        canvas.put(row, span);
      }
      if (index == tables_.cursor()) canvas.mark(whole, focus == 0);
    };
    tables_.draw(canvas, list, count, draw_row, [this](int index, bool) { session.autotune.choose(index); });

    const app::Page plot = state.plot_page();
    const int plot_height = std::min(static_cast<int>(state.plot_series().size()) + 2, area.height / 3);
    pane_count = state.plotted().empty() ? 2 : 3;
    const Area for_choices = pane_count == 2
                                 ? area
                                 : (area.width >= wide_width + 20 ? canvas.take_column(area, area.width - 46)
                                                                  : area.take_top(area.height - plot_height));
    app::Page choices = state.verdict();
    choices.table(state.rows());
    choices_.draw(canvas, for_choices, choices, fmt::format("Choices of table {}", state.chosen() + 1), focus == 1);
    if (pane_count == 3) plot_.draw(canvas, area, plot, "Time against " + state.plotted(), focus == 2);
  }

  bool take(const Key& key) override {
    if (focus > 0) return (focus == 1 ? choices_ : plot_).take(key);
    if (key == "enter") focus = 1;
    if (!tables_.take(key)) return key == "enter";
    session.autotune.choose(tables_.cursor());
    return true;
  }

  [[nodiscard]] std::vector<std::pair<Key, std::string>> hints() const override { return {}; }

 private:
  ListPane tables_;
  PagePane choices_;
  PagePane plot_;
};

}  // namespace

std::unique_ptr<View> make_autotune(app::Session& session) { return std::make_unique<AutotuneView>(session); }

}  // namespace kcache::tui
