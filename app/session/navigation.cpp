// The part of Session that selects, follows links, and goes back and forward.

#include "cache/select.hpp"
#include "session/session.hpp"
#include "session/trial_actions.hpp"

namespace kcache::app {

// What was selected before a rescan; else what the command line named; else the first kernel, so that no pane is empty.
void Session::select_first(const Strings& ids) {
  for (const std::string& id : ids) {
    if (const Entry* entry = cache_->find(id)) selection_.push_back(cache_->index_of(*entry));
  }
  if (const std::string wanted = cache_->is_partial ? "" : std::exchange(launch_.select, ""); !wanted.empty()) {
    const auto entry = select_entry(*cache_, wanted);
    if (entry) return reveal(**entry);
    status = {entry.error().what(), Tone::bad};
  }
  if (!selection_.empty()) return;
  is_marking_ = false;
  const auto first = std::ranges::min_element(list.rows(), {}, [](const EntryList::Row& row) {
    return std::pair(!row.entry, !row.entry || !is_kernel(row.entry->kind));
  });
  if (first != list.rows().end() && first->entry) reveal(*first->entry);
}

void Session::select(std::span<const Entry* const> entries, Selecting how) {
  source.forget_model_line();
  if (how == Selecting::only) {
    selection_.clear();
    is_marking_ = false;
  }
  for (const Entry* entry : entries) {
    const EntryIndex index = cache_->index_of(*entry);
    if (std::erase(selection_, index) == 0 || how != Selecting::toggle) selection_.push_back(index);
  }
  inspect_focus();
}

void Session::select_beside_model_line(const Entry& entry) {
  reveal(entry);
  inspect_focus();
}

void Session::select_next_made(int step) {
  const std::vector<EntryIndex>& made = source.made_by_picked_line();
  if (made.empty() || !focus()) return;
  const auto current = std::ranges::find(made, selection_.back()) - made.begin();
  select_beside_model_line((*cache_)[made[(current + step + std::ssize(made)) % std::ssize(made)]]);
}

void Session::reveal(const Entry& entry) {
  selection_ = {cache_->index_of(entry)};
  is_marking_ = false;
  if (!list.reveal(entry)) list.set({.sort = list.settings().sort, .is_tree = list.settings().is_tree});
  cursor = list.reveal(entry).value_or(cursor);
  cursor_has_jumped = true;
}

void Session::arrange(EntryList::Settings arrangement) {
  const auto take = [this](EntryList& arranged) {
    if (!list.replace(std::move(arranged))) return;
    cursor = 0;
    move_cursor(0);
  };
  auto make = list.set_later(std::move(arrangement));
  // A short list takes under a millisecond, and a key typed right after the filter then meets its rows.
  if (!cache_ || cache_->entries.size() < 2000) return take(*make());
  tasks.start("list", "", [take, make = std::move(make)](const Monitor&) -> Tasks::Finish {
    return [take, arranged = make()] { take(*arranged); };
  });
}

void Session::move_cursor(std::ptrdiff_t step) {
  if (list.rows().empty()) return;
  cursor = std::clamp<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(cursor) + step, 0, std::ssize(list.rows()) - 1);
  cursor_has_jumped = true;
  const Entry* entry = list.rows()[cursor].entry;
  if (entry && !is_marking_ && (entry != focus() || selection_.size() > 1)) select(*entry);
}

void Session::mark_row() {
  const Entry* entry = cursor < list.rows().size() ? list.rows()[cursor].entry : nullptr;
  if (!entry) return;
  select(*entry, is_marking_ ? Selecting::toggle : Selecting::only);
  is_marking_ = !selection_.empty();
  move_cursor(is_marking_ ? 1 : 0);
}

void Session::unmark_rows() {
  is_marking_ = false;
  move_cursor(0);
}

void Session::open_row(bool is_open) {
  if (cursor >= list.rows().size()) return;
  const EntryList::Row row = list.rows()[cursor];
  if (row.fold == (is_open ? EntryList::Row::Fold::closed : EntryList::Row::Fold::open)) return list.toggle(row);
  if (is_open || row.depth == 0) return;
  while (list.rows()[cursor].depth >= row.depth) --cursor;  // To the row that it hangs under.
  move_cursor(0);
}

Session::Stop Session::here() const {
  return {view, focus() ? focus()->id : "", source.picked_line() ? source.picked_line()->frame : Frame(),
          list.settings()};
}

void Session::close_something() {
  if (comparison) {
    comparison = nullptr;
  } else if (Tasks::Task* task = tasks.running(Activity::channel)) {
    task->cancel();
  } else if (!activity.title.empty()) {
    activity = {};
  } else if (view == View::entries && is_marking_) {
    unmark_rows();
  } else if (view == View::entries && !list.settings().filter.empty()) {
    list.set({.sort = list.settings().sort, .is_tree = list.settings().is_tree});
    if (focus()) reveal(*focus());
  } else {
    go_back();
  }
}

void Session::go_to(View place) {
  comparison = nullptr;
  if (place == view) return;
  behind_.push_back(here());
  ahead_.clear();
  view = place;
}

void Session::travel(std::vector<Stop>& from, std::vector<Stop>& to) {
  if (from.empty()) return;
  const Stop stop = std::move(from.back());
  from.pop_back();
  to.push_back(here());
  comparison = nullptr;
  view = stop.view;
  list.set(stop.list);
  source.forget_model_line();
  if (!stop.model_line.file.empty()) source.pick_model_line(stop.model_line.file, stop.model_line.line);
  if (const Entry* entry = cache_ ? cache_->find(stop.entry) : nullptr) select_beside_model_line(*entry);
}

void Session::follow(const Link& link) {
  if (!cache_ || link.to == Link::To::nothing) return;
  if (link.to == Link::To::cache) return open(link.target);
  if (link.to == Link::To::trials) {
    status = {why_no_trials(*this), Tone::warn};
    if (status.text.empty()) offer_trials(*this);
    return;
  }
  behind_.push_back(here());
  ahead_.clear();
  comparison = nullptr;
  const Entry* entry = cache_->find(link.target);
  switch (link.to) {
    case Link::To::model_line:
      view = View::source;
      if (const Entry* made = source.pick_model_line(link.target, link.line)) select_beside_model_line(*made);
      break;
    case Link::To::generated_line:
      view = View::source;
      source.pick_code_line(link.line);
      break;
    case Link::To::run:
      run_choice_.id = link.target;
      scan_start_ = now();
      analyse("Reading the run");
      break;
    case Link::To::compile:
      if (entry && timeline.select_compile_of(*entry))
        view = View::timeline;
      else
        status = {"No compile of this run made or loaded it.", Tone::warn};
      break;
    case Link::To::inside_compile:
      if (compiles.choose_id(link.target)) view = View::compiles;
      break;
    case Link::To::table:
      if (!entry || autotune.choose_table_with(*entry))
        view = View::autotune;
      else
        status = {"It is in no timing table.", Tone::warn};
      break;
    case Link::To::search:
    case Link::To::kind: {
      Filter filter{.text = link.to == Link::To::search ? link.target : ""};
      if (link.to == Link::To::kind)
        filter.kinds = {static_cast<Kind>(std::ranges::find(kind_names, link.target) - kind_names.begin())};
      is_marking_ = false;
      arrange({filter});
      view = View::entries;
      break;
    }
    case Link::To::problems: view = View::problems; break;
    default:
      if (!entry) break;
      if (view != View::source) view = View::entries;
      source.forget_model_line();
      select_beside_model_line(*entry);
  }
}

}  // namespace kcache::app
