#include "tui/dialogs.hpp"

#include <ranges>

#include "sys/unicode.hpp"

namespace kcache::tui {

using app::Tone;

void Dialogs::open_palette() { has_palette_ = true; }

bool Dialogs::is_open() const { return takes_text() || session_.upkeep.proposal || session_.shows_help; }

void Dialogs::draw(Canvas& canvas) {
  if (session_.shows_help)
    page_.draw_content(canvas, canvas.dialog("Keys · Esc closes", 100, 60), app::help_page(session_), true);
  if (session_.upkeep.proposal) draw_plan(canvas, *session_.upkeep.proposal);
  if (has_palette_ || session_.is_opening) draw_choices(canvas);
  if (session_.prompt) draw_prompt(canvas, *session_.prompt);
}

void Dialogs::take(const Key& key) {
  if (session_.prompt) {
    if (key == "enter") return session_.accept_prompt();
    if (key == "escape") return session_.prompt.reset();
    edit_line(session_.prompt->text, key);
  } else if (has_palette_ || session_.is_opening) {
    take_for_choices(key);
  } else if (session_.upkeep.proposal) {
    take_for_plan(key);
  } else if (!page_.take(key)) {
    session_.shows_help = false;
  }
}

void Dialogs::draw_prompt(Canvas& canvas, const app::Prompt& prompt) const {
  constexpr int width = 76;
  app::Page hint;
  hint.note(prompt.hint);
  const std::vector<app::TextLine> lines = app::page_text(hint, std::min(width, canvas.whole().width) - 4);
  Area inside = canvas.dialog(prompt.title, width, 1 + static_cast<int>(lines.size()));
  draw_input(canvas, inside.take_top(1), prompt.text);
  for (const app::TextLine& line : lines) {
    Area row = inside.take_top(1);
    for (const app::Span& span : line.spans) canvas.put(row, span);
  }
}

void Dialogs::draw_plan(Canvas& canvas, const app::Proposal& proposal) {
  app::Page page;
  if (proposal.verb == "Prune") {
    const app::PruneForm& form = session_.upkeep.prune_form;
    app::Table table{.columns = {{}, {}, {}}};
    const auto add = [&](const char* label, const app::Span& value) {
      table.rows.push_back({{std::to_string(table.rows.size() + 1), Tone::accent}, label, value});
    };
    for (const app::PruneField& field : app::prune_fields)
      add(field.label, (form.*field.text).empty() ? app::Span(field.hint, Tone::dim) : app::Span(form.*field.text));
    for (const auto& [label, is_on] : app::prune_switches) add(label, form.*is_on ? "[x]" : "[ ]");
    page.table(std::move(table));
    page.gap();
  }
  page.append(proposal.page);

  const int width = std::min(96, canvas.whole().width - 4);
  Area inside =
      canvas.dialog(proposal.verb, width,
                    static_cast<int>(app::page_text(page, std::max(width - 1, 1), app::Overflow::wrap).size()) + 2);
  Area buttons = inside.take_bottom(1);
  inside.take_bottom(1);
  page_.draw_content(canvas, inside, page, false);
  const app::Span confirm(fmt::format("[y] {} now", proposal.verb),
                          session_.upkeep.why_not_ready().empty() ? Tone::warn : Tone::dim);
  canvas.mouse.on_click(canvas.put(buttons, confirm), [this] { session_.upkeep.confirm(); });
  buttons.take_left(3);
  canvas.mouse.on_click(canvas.put(buttons, "[Esc] Cancel", {}), [this] { session_.upkeep.dismiss(); });
}

void Dialogs::take_for_plan(const Key& key) {
  app::Upkeep& upkeep = session_.upkeep;
  if (key == "y") return upkeep.confirm();
  if (is_one_of(key, {"escape", "n", "q"})) return upkeep.dismiss();
  const size_t row = parse_number<size_t>(key).value_or(0) - 1;
  if (!upkeep.proposal || upkeep.proposal->verb != "Prune" ||
      row >= app::prune_fields.size() + app::prune_switches.size()) {
    if (key != "enter") page_.take(key);
  } else if (row < app::prune_fields.size()) {
    const app::PruneField& field = app::prune_fields.at(row);
    session_.prompt = {field.label, field.hint, upkeep.prune_form.*field.text,
                       [&field](app::Session& session, const std::string& text) {
                         session.upkeep.prune_form.*field.text = text;
                         session.upkeep.propose_prune();
                       }};
  } else {
    bool& is_on = upkeep.prune_form.*app::prune_switches.at(row - app::prune_fields.size()).second;
    is_on = !is_on;
    upkeep.propose_prune();
  }
}

void Dialogs::list_choices() {
  if (has_palette_)
    palette_items_ = app::palette_items(session_, query_);
  else
    session_.places.list(query_);
  is_listed_ = true;
  list_.scroll_to(0);
}

const std::vector<app::PaletteItem>& Dialogs::choices() const {
  return has_palette_ ? palette_items_ : session_.places.items();
}

void Dialogs::draw_choices(Canvas& canvas) {
  if (!is_listed_) list_choices();
  Area inside = canvas.dialog(has_palette_ ? "Do or go to" : "Open a cache or trace · Tab completes", 90, 16);
  draw_input(canvas, inside.take_top(1), query_);
  canvas.title(inside, "", false);
  const auto draw_row = [&](Area row, int index) {
    const app::PaletteItem& item = choices()[index];
    const Area whole = row;
    canvas.put_right(row.take_right(std::min(static_cast<int>(display_width(item.remark.text)) + 1, row.width / 2)),
                     item.remark);
    canvas.put_fitted(row, item.label);
    if (index == list_.cursor()) canvas.mark(whole, true);
  };
  list_.draw(canvas, inside, static_cast<int>(choices().size()), draw_row, [this](int index, bool) { choose(index); });
}

void Dialogs::take_for_choices(const Key& key) {
  if (!is_listed_) list_choices();
  if (key == "enter" || key == "escape") return choose(key == "enter" ? list_.cursor() : SIZE_MAX);
  if (key == "tab" && !has_palette_ && std::cmp_less(list_.cursor(), choices().size())) {
    const app::PaletteItem& place = choices()[list_.cursor()];
    query_ = place.is_folder ? (fs::path(place.label) / "").native() : place.label;
  } else if (list_.take(key) || !edit_line(query_, key)) {
    return;
  }
  list_choices();
}

void Dialogs::choose(size_t index) {
  const std::vector<app::PaletteItem> items = choices();
  is_listed_ = has_palette_ = session_.is_opening = false;
  query_.clear();
  if (index < items.size()) items[index].run(session_);
}

}  // namespace kcache::tui
