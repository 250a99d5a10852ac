#include "tui/shell.hpp"

#include <ranges>

#include "report/browse_pages.hpp"
#include "session/actions.hpp"
#include "sys/unicode.hpp"

namespace kcache::tui {
namespace {

Key as_movement(const Key& key) {
  static const Values movements{{"h", "left"}, {"j", "down"}, {"k", "up"}, {"l", "right"}, {"g", "home"}, {"G", "end"}};
  const auto found = movements.find(key);
  return found == movements.end() ? key : found->second;
}

std::unique_ptr<View> make_view(app::View view, app::Session& session) {
  switch (view) {
    case app::View::overview: return make_overview(session);
    case app::View::entries: return make_entries(session);
    case app::View::source: return make_source(session);
    case app::View::problems: return make_problems(session);
    case app::View::timeline: return make_timeline(session);
    case app::View::autotune: return make_autotune(session);
    case app::View::toolchain: return make_toolchain(session);
    case app::View::compiles: return make_compiles(session);
  }
  throw std::logic_error("a view has no pane");
}

}  // namespace

Shell::Shell(app::Session& session, bool has_colour)
    : session_(session), has_colour_(has_colour), comparison_(make_comparison(session)) {
  for (const app::ViewTraits& tab : app::views()) views_[tab.view] = make_view(tab.view, session);
}

View& Shell::view() { return session_.comparison ? *comparison_ : *views_.at(session_.view); }

void Shell::draw(ftxui::Screen& screen) {
  mouse_ = {};
  Canvas canvas(screen, mouse_, has_colour_);
  Area area = canvas.whole();
  draw_tabs(canvas, area.take_top(1));
  draw_hints(canvas, area.take_bottom(1));
  draw_status(canvas, area.take_bottom(1));
  if (!session_.activity.title.empty()) draw_activity(canvas, area);
  if (const auto notice = app::why_empty(session_, session_.view); notice && !session_.comparison)
    canvas.notice(area, *notice);
  else
    view().draw(canvas, area);
  dialogs_.draw(canvas);
}

void Shell::draw_tabs(Canvas& canvas, Area row) {
  for (const app::ViewTraits& tab : app::views()) {
    const bool is_current = tab.view == session_.view;
    Area taken = canvas.put(row, fmt::format(" {}", tab.key), {.is_dim = !is_current, .is_inverted = is_current});
    const int width = canvas.whole().width;
    const std::string label = fmt::format("{}{}{}", width > 90 ? " " : "", tab.name, width > 100 ? " " : "");
    taken.width += canvas.put(row, label, {.is_bold = is_current, .is_inverted = is_current}).width;
    canvas.mouse.on_click(taken, [this, &tab] { session_.go_to(tab.view); });
  }
  row.take_left(2);
  if (row.width > 16) canvas.put_right(row, {session_.title(), app::Tone::dim});
}

void Shell::draw_activity(Canvas& canvas, Area& area) {
  const bool is_running = session_.tasks.running(app::Activity::channel) != nullptr;
  app::Page page = session_.activity.report;
  page.gap();
  if (!session_.tasks.output().empty()) page.verbatim(session_.tasks.output(), app::Tone::plain);
  if (is_running) activity_.scroll_to_end();
  const int wanted =
      static_cast<int>(app::page_text(page, std::max(area.width - 2, 1), app::Overflow::wrap).size()) + 1;
  activity_.draw(canvas, area.take_bottom(std::min(wanted, area.height * (is_in_activity_ ? 4 : 2) / 5)), page,
                 session_.activity.title + (is_running ? "… · Esc cancels" : " · Tab scrolls, Esc closes"),
                 is_in_activity_);
}

void Shell::draw_status(Canvas& canvas, Area row) {
  row.take_left(1);
  if (is_filtering_) {
    canvas.put(row, {"/", app::Tone::accent});
    return draw_input(canvas, row, session_.list.settings().filter.text);
  }
  for (const app::Tasks::Task& task : session_.tasks.all()) {
    if (!task.title.empty()) canvas.put(row, {task.progress_text() + "… ", app::Tone::accent});
  }
  if (!session_.status.text.empty()) return canvas.put_fitted(row, session_.status);
  if (!session_.cache()) return;
  for (const app::Span& span : app::headline(session_.stats()))
    canvas.put(row, {span.text + " ", span.tone == app::Tone::plain ? app::Tone::dim : span.tone});
}

void Shell::draw_hints(Canvas& canvas, Area row) {
  const auto hint = [&](Area& where, const Key& key, std::string_view label, bool is_available) {
    if (std::cmp_greater(key.size() + display_width(label) + 2, where.width)) return;
    Area taken = canvas.put(where, {" " + key, is_available ? app::Tone::accent : app::Tone::dim});
    taken.width +=
        canvas.put(where, {fmt::format(" {} ", label), is_available ? app::Tone::plain : app::Tone::dim}).width;
    if (key.size() == 1) canvas.mouse.on_click(taken, [this, key] { take(key); });
  };
  Area last = row.take_right(24);
  for (const auto& [key, label] : {std::pair(":", "More"), {"?", "Help"}, {"q", "Quit"}}) hint(last, key, label, true);
  if (app::why_empty(session_, session_.view)) return hint(row, "o", "Open", true);

  for (const auto& [key, label] : view().hints()) hint(row, key, label, true);
  for (const app::Action& action : app::actions()) {
    if (action.button_in == session_.view && !session_.comparison)
      hint(row, app::key_name(action), action.label, action.why_unavailable(session_).empty());
  }
  hint(row, "Tab", "Next pane", true);
}

void Shell::take(const Key& typed) {
  const Key key = dialogs_.takes_text() || is_filtering_ ? typed : as_movement(typed);
  if (dialogs_.is_open()) return dialogs_.take(key);
  if (is_filtering_) return take_for_filter(key);
  session_.status = {};
  is_in_activity_ = is_in_activity_ && !session_.activity.title.empty();
  const bool has_view = session_.comparison || !app::why_empty(session_, session_.view);
  const bool closes_activity = key == "escape" && !session_.activity.title.empty();

  if (key == "tab" && !session_.activity.title.empty()) {
    is_in_activity_ = !is_in_activity_;
  } else if (key == "tab" || key == "backtab") {
    view().move_focus(key == "tab" ? 1 : -1);
  } else if (!closes_activity && (is_in_activity_ ? activity_.take(key) : has_view && view().take(key))) {
    return;
  } else if (key == "q") {
    has_quit_ = true;
  } else if (key == ":" || key == "palette") {
    dialogs_.open_palette();
  } else if (key == "/") {
    session_.go_to(app::View::entries);
    is_filtering_ = true;
  } else if (key == "escape") {
    session_.close_something();
  } else if (key == "backspace") {
    session_.go_back();
  } else if (key.size() == 1) {
    app::take_key(key.front(), session_);
  }
}

void Shell::take_for_filter(const Key& key) {
  app::EntryList::Settings settings = session_.list.settings();
  is_filtering_ = key != "enter" && key != "escape";
  if (const auto step = step_of(key, 10)) return session_.move_cursor(*step);
  if (edit_line(settings.filter.text, key == "escape" ? "clear" : key)) session_.arrange(std::move(settings));
}

}  // namespace kcache::tui
