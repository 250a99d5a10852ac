#include <ranges>

#include "report/browse_pages.hpp"
#include "sys/unicode.hpp"
#include "tui/view.hpp"

namespace kcache::tui {
namespace {

using app::EntryList;

class EntriesView : public View {
 public:
  explicit EntriesView(app::Session& session) : View(session), detail_(session) { pane_count = 2; }

  void draw(Canvas& canvas, Area area) override {
    const bool is_wide = area.width >= wide_width;
    // In a small terminal, the pane with the keys gets most of the rows.
    draw_list(canvas, is_wide ? canvas.take_column(area, area.width * 11 / 20)
                              : area.take_top(focus == 0 ? area.height * 2 / 3 : area.height / 4));
    const app::Inspection* inspection = session.inspection();
    if (!inspection || session.list.rows().empty()) return canvas.title(area, "", focus == 1);
    const Entry& entry = *inspection->detail.entry;
    detail_.draw(canvas, area, inspection->page,
                 std::string(trim(fmt::format("{} · {} {}", entry.name, name_of(entry.kind), entry.variant))),
                 focus == 1);
  }

  bool take(const Key& key) override {
    if (key == "escape" && (focus == 1 || session.is_marking())) {
      if (std::exchange(focus, 0) == 0) session.unmark_rows();
      return true;
    }
    if (focus == 1) return detail_.take(key);
    const auto& rows = session.list.rows();
    if (const auto step = step_of(key, list_.height())) {
      session.move_cursor(*step);
    } else if (key == "left" || key == "right") {
      session.open_row(key == "right");
    } else if (key == " ") {
      session.mark_row();
    } else if (key == "enter" && session.cursor < rows.size()) {
      if (rows[session.cursor].entry)
        focus = 1;
      else
        session.list.toggle(rows[session.cursor]);
    } else {
      return false;
    }
    return true;
  }

  [[nodiscard]] std::vector<std::pair<Key, std::string>> hints() const override { return {{"/", "Filter"}}; }

 private:
  // By EntryList::column_titles. The last goes where space is short.
  static constexpr std::array column_widths{13, 9, 9, 11, 12};

  [[nodiscard]] std::string title() const {
    const EntryList::Settings& settings = session.list.settings();
    std::string text = fmt::format("By {}{}", sort_key_names.at(std::to_underlying(settings.sort)),
                                   settings.is_reversed ? ", reversed" : "");
    for (const Kind kind : settings.filter.kinds) text += fmt::format(" · {}", name_of(kind));
    for (const State state : settings.filter.states) text += fmt::format(" · {}", name_of(state));
    if (settings.is_of_run) text += " · this run";
    if (!settings.filter.text.empty()) text += " · /" + settings.filter.text;
    return session.is_marking() ? fmt::format("{} · {} selected", text, session.selection().size()) : text;
  }

  void draw_list(Canvas& canvas, Area area) {
    canvas.title(area, title(), focus == 0);
    const auto& rows = session.list.rows();
    if (rows.empty()) return canvas.notice(area, app::no_entry_fits);
    if (std::exchange(session.cursor_has_jumped, false) || std::cmp_not_equal(list_.cursor(), session.cursor))
      list_.move_to(static_cast<int>(session.cursor));
    const bool shows_age = area.width >= 100;
    Area headings = area.take_top(1);
    headings.take_right(1);
    for (size_t i = column_widths.size() - (shows_age ? 0 : 1); i-- > 0;) {
      if (i != 1)
        canvas.put_right(headings.take_right(column_widths.at(i)), {EntryList::column_titles.at(i), app::Tone::strong});
    }
    canvas.put_fitted(headings, {"   Name", app::Tone::strong});

    const auto draw_row = [&](Area row, int index) {
      const Area whole = row;
      const auto cells = session.list.cells(rows[index]);
      for (size_t i = cells.size() - (shows_age ? 0 : 1); i-- > 0;) {
        if (i != 1) canvas.put_right(row.take_right(column_widths.at(i)), cells.at(i));
      }
      if (!cells[1].text.empty()) canvas.put_right(row.take_right(column_widths[1]), cells[1]);
      draw_name(canvas, row, rows[index]);
      if (index == list_.cursor()) canvas.mark(whole, focus == 0);
    };
    list_.draw(canvas, area, static_cast<int>(rows.size()), draw_row, [this](int index, bool was_there) {
      focus = 0;
      session.cursor = index;
      session.move_cursor(0);
      const EntryList::Row row = session.list.rows()[session.cursor];
      if (row.fold != EntryList::Row::Fold::leaf && (was_there || row.group)) session.list.toggle(row);
    });
  }

  void draw_name(Canvas& canvas, Area area, const EntryList::Row& row) {
    const bool is_marked = session.is_marking() && row.entry &&
                           std::ranges::contains(session.selection(), session.cache()->index_of(*row.entry));
    canvas.put(area, is_marked ? "●" : " ", style_of(app::Tone::warn));
    area.take_left(row.depth);
    canvas.put(area, std::array{"  ", "▸ ", "▾ "}.at(std::to_underlying(row.fold)), style_of(app::Tone::dim));
    const auto [name, remark] = session.list.label(row);
    // A long name leaves room for what tells it from its namesakes, and a count of repeats is never cut.
    const int wanted = remark.text.empty() ? 0 : static_cast<int>(display_width(remark.text)) + 1;
    const int kept = remark.tone == app::Tone::accent ? wanted : std::min(wanted, area.width / 3);
    canvas.put_fitted(area.take_left(std::min(static_cast<int>(display_width(name.text)), area.width - kept)), name);
    area.take_left(1);
    canvas.put_fitted(area, remark);
  }

  ListPane list_;
  PagePane detail_;
};

}  // namespace

std::unique_ptr<View> make_entries(app::Session& session) { return std::make_unique<EntriesView>(session); }

}  // namespace kcache::tui
