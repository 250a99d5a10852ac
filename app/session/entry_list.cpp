#include "session/entry_list.hpp"

#include <algorithm>
#include <map>

#include "cache/select.hpp"
#include "report/cells.hpp"

namespace kcache::app {
namespace {

// A group with more starts closed, or it would push all others off the screen.
constexpr size_t max_roots_of_open_group = 30;
constexpr size_t max_open_graphs = 4;

// An autograd record hangs under its graph, and a graph's copies of builds are not shown twice.
bool is_parent(const Entry& parent, const Entry& child) {
  if (parent.kind == Kind::serving) return false;
  if (child.kind == Kind::autograd) return parent.kind == Kind::graph;
  if (child.kind == Kind::graph || child.kind == Kind::header) return false;
  return is_above(parent.kind, child.kind) && (parent.kind != Kind::graph || child.kind == Kind::wrapper);
}

const Entry* first_parent(const Snapshot& cache, const Entry& entry) {
  for (const EntryIndex other : entry.kind == Kind::autograd ? entry.uses : entry.used_by) {
    if (is_parent(cache[other], entry)) return &cache[other];
  }
  return nullptr;
}

bool is_named_for_kernel(const Entry& entry) { return is_above(Kind::wrapper, entry.kind); }

// Inductor numbers the kernels of a graph, so those of repeated layers differ only in that.
std::string_view unnumbered_name(const Entry& entry) {
  const std::string_view name = entry.name;
  const size_t end = name.find_last_not_of("0123456789");
  return is_named_for_kernel(entry) && end != std::string_view::npos && name[end] == '_' ? name.substr(0, end) : name;
}

std::string group_title(const Snapshot& cache, const Entry& entry) {
  if (entry.function) return cache.functions[*entry.function].label;
  if (!entry.is_read) return "Not fetched from the server";
  return std::string(traits_of(entry.kind).heading);
}

}  // namespace

void EntryList::show(SnapshotPtr cache) {
  cache_ = std::move(cache);
  make_groups();
  make_rows();
}

void EntryList::set_notes(std::shared_ptr<const EntryNotes> notes) {
  notes_ = std::move(notes);
  if (settings_.is_of_run) make_rows();
}

const EntryNote& EntryList::note_on(const Entry& entry) const {
  static const EntryNote none;
  const auto note = notes_->find(entry.id);
  return note == notes_->end() ? none : note->second;
}

std::optional<Seconds> EntryList::time_of(const Entry& entry) const {
  return entry.compile_time ? entry.compile_time : note_on(entry).time;
}

void EntryList::set(Settings settings) {
  settings_ = std::move(settings);
  make_rows();
}

std::function<std::shared_ptr<EntryList>()> EntryList::set_later(Settings settings) {
  settings_ = std::move(settings);
  auto arranged = std::make_shared<EntryList>();
  std::tie(arranged->cache_, arranged->settings_, arranged->groups_, arranged->graph_counts_, arranged->toggled_) =
      std::tie(cache_, settings_, groups_, graph_counts_, toggled_);
  arranged->notes_ = notes_;
  arranged->revision_ = revision_++;
  return [arranged] {
    arranged->make_rows();
    return arranged;
  };
}

bool EntryList::replace(EntryList&& arranged) {
  if (arranged.revision_ != revision_) return false;
  *this = std::move(arranged);
  return true;
}

void EntryList::toggle(const Row& row) {
  const std::string& name = row.name();
  if (toggled_.erase(name) == 0) toggled_.insert(name);
  make_rows();
}

std::optional<size_t> EntryList::reveal(const Entry& entry) {
  const auto row_of_entry = [&] {
    const auto row = std::ranges::find(rows_, &entry, &Row::entry);
    return row == rows_.end() ? std::nullopt : std::optional(static_cast<size_t>(row - rows_.begin()));
  };
  if (const auto row = row_of_entry(); row || !settings_.filter.empty()) return row;
  const Entry* top = &entry;
  while (const Entry* parent = first_parent(*cache_, *top)) {
    if (!is_open(*parent)) toggle({.entry = parent});
    top = parent;
  }
  const auto group = std::ranges::find(*groups_, group_title(*cache_, *top), &Group::title);
  if (!is_open(*group)) toggle({.group = &*group});
  for (const Entry* step = &entry; step && !row_of_entry(); step = first_parent(*cache_, *step)) {
    const auto hides_it = [&](const Group& repeat) {
      return !toggled_.contains(repeat.key) && std::ranges::contains(repeat.roots, cache_->index_of(*step));
    };
    const auto repeat = std::ranges::find_if(repeats_, hides_it);
    if (repeat == repeats_.end()) continue;
    toggle({.group = &*repeat});
    return reveal(entry);
  }
  return row_of_entry();
}

std::pair<Span, Span> EntryList::label(const Row& row) const {
  if (row.group && !row.group->key.empty())
    return {row.group->title, {fmt::format("×{}", row.group->roots.size()), Tone::accent}};
  if (row.group)
    return {{row.group->title, Tone::strong}, {format_count(row.group->total.entries, "entry", "entries"), Tone::dim}};
  const Entry& entry = *row.entry;
  if (row.depth > 1 && entry.kind == Kind::autograd) return {{"autograd record", Tone::dim}, {}};
  if (row.depth > 1 && entry.kind == Kind::wrapper) return {"wrapper", {}};
  if (row.depth > 0 && entry.kind == Kind::graph && entry.function) {
    const std::string_view notes =
        text_between(std::string_view(entry.name).substr(cache_->functions[*entry.function].label.size()), "(", ")");
    const std::string& remark = note_on(entry).remark;
    return {notes.empty() ? "forward" : notes,
            {remark.empty() ? entry.variant : remark + " · " + entry.variant, Tone::dim}};
  }
  if (const std::string& remark = note_on(entry).remark; row.depth == 1 && !remark.empty())
    return {remark, {entry.name, Tone::dim}};
  if (row.depth > 1 && is_kernel(entry.kind)) return {readable_kernel_name(entry.name), {entry.variant, Tone::dim}};
  return {entry.name, {row.depth == 0 ? distinction(*cache_, entry) : entry.variant, Tone::dim}};
}

std::array<Span, EntryList::column_titles.size()> EntryList::cells(const Row& row) const {
  const Entry* entry = row.entry;
  const Entry* sample = entry || row.group->key.empty() ? entry : &(*cache_)[row.group->roots.front()];
  const auto time = entry ? time_of(*entry) : row.group->total.compile_time;
  return {sample ? Span(name_of(sample->kind), Tone::dim) : Span(),
          entry && entry->state != State::ok ? state_cell(entry->state) : Span(),
          format_bytes(entry ? entry->bytes : row.group->total.bytes), time ? time_cell(time) : Span(),
          entry ? Span(format_age(entry->last_used), Tone::dim) : Span()};
}

void EntryList::make_groups() {
  if (!cache_) return;
  std::map<std::string, Group> by_title;
  graph_counts_.assign(cache_->functions.size(), 0);
  for (const Entry& entry : cache_->entries) {
    if (entry.kind == Kind::graph && entry.function) ++graph_counts_[*entry.function];
    const Entry* top = &entry;
    while (const Entry* parent = first_parent(*cache_, *top)) top = parent;
    Group& group = by_title[group_title(*cache_, *top)];
    if (top == &entry) group.roots.push_back(cache_->index_of(entry));
    group.total.add(entry);
  }
  for (auto& [title, group] : by_title) group.title = title;
  groups_ =
      std::make_shared<std::vector<Group>>(std::from_range, by_title | std::views::values | std::views::as_rvalue);
}

void EntryList::make_rows() {
  ++revision_;
  rows_.clear();
  repeats_.clear();
  if (!cache_) return;
  if (!settings_.is_tree || !settings_.filter.empty()) {
    for (const EntryIndex index : sorted(filter_entries(*cache_, settings_.filter)))
      rows_.push_back({.entry = &(*cache_)[index]});
    return;
  }

  // The user's functions come first, and within them the groups sort like entries with their totals.
  std::vector<std::pair<Entry, const Group*>> order;
  for (const Group& group : *groups_) {
    Entry summary{.name = group.title,
                  .function = (*cache_)[group.roots.front()].function,
                  .bytes = group.total.bytes,
                  .compile_time = group.total.compile_time};
    order.emplace_back(std::move(summary), &group);
  }
  std::ranges::stable_sort(order, [&](const auto& a, const auto& b) {
    if (a.first.function.has_value() != b.first.function.has_value()) return a.first.function.has_value();
    return settings_.is_reversed ? comes_before(b.first, a.first, settings_.sort)
                                 : comes_before(a.first, b.first, settings_.sort);
  });
  const auto is_of_run = [&](EntryIndex index) { return notes_->contains((*cache_)[index].id); };
  for (const Group* group : order | std::views::values) {
    if (settings_.is_of_run && std::ranges::none_of(group->roots, is_of_run)) continue;
    rows_.push_back({.group = group, .fold = is_open(*group) ? Row::Fold::open : Row::Fold::closed});
    if (!is_open(*group)) continue;
    add_siblings(sorted(group->roots), 1);
  }
}

void EntryList::add_siblings(const std::vector<EntryIndex>& siblings, int depth) {
  using Likeness = std::tuple<Kind, State, std::string_view, std::string_view>;
  const auto likeness = [&](EntryIndex index) {
    const Entry& entry = (*cache_)[index];
    return Likeness(entry.kind, entry.state, unnumbered_name(entry),
                    is_named_for_kernel(entry) ? "" : std::string_view(entry.variant));
  };
  std::map<Likeness, std::vector<EntryIndex>> alike;
  for (const EntryIndex index : siblings) alike[likeness(index)].push_back(index);

  for (const EntryIndex index : siblings) {
    const std::vector<EntryIndex>& members = alike[likeness(index)];
    const Entry& first = (*cache_)[index];
    // A function's graphs are its versions, and how they differ is what matters.
    const bool stands_alone = members.size() == 1 || first.state != State::ok || first.kind == Kind::graph ||
                              (first.kind == Kind::wrapper && depth == 1);
    if (stands_alone) add_subtree(first, depth);
    if (stands_alone || members.front() != index) continue;

    const auto [name, remark] = label({.entry = &first, .depth = depth});
    Group& repeat = repeats_.emplace_back(
        is_named_for_kernel(first) ? readable_kernel_name(unnumbered_name(first)) : name.text + " " + remark.text,
        members);
    repeat.key = "×" + (*cache_)[std::ranges::min(members)].id;
    std::optional<Seconds> time;
    for (const EntryIndex member : members) {
      repeat.total.add((*cache_)[member]);
      if (const auto own = time_of((*cache_)[member])) time = time.value_or(Seconds(0)) + *own;
    }
    repeat.total.compile_time = time;
    const bool is_open = toggled_.contains(repeat.key);
    rows_.push_back({.group = &repeat, .depth = depth, .fold = is_open ? Row::Fold::open : Row::Fold::closed});
    if (!is_open) continue;
    for (const EntryIndex member : members) add_subtree((*cache_)[member], depth + 1);
  }
}

void EntryList::add_subtree(const Entry& entry, int depth) {
  std::vector<EntryIndex> below = children(entry);
  const auto fold = is_open(entry) ? Row::Fold::open : Row::Fold::closed;
  rows_.push_back({.entry = &entry, .depth = depth, .fold = below.empty() ? Row::Fold::leaf : fold});
  if (fold == Row::Fold::closed) return;
  add_siblings(sorted(std::move(below)), depth + 1);
}

std::vector<EntryIndex> EntryList::children(const Entry& entry) const {
  std::vector<EntryIndex> below = entry.uses;
  if (entry.kind == Kind::graph) below.append_range(entry.used_by);
  std::erase_if(below, [&](EntryIndex index) { return !is_parent(entry, (*cache_)[index]); });
  return below;
}

std::vector<EntryIndex> EntryList::sorted(std::vector<EntryIndex> entries) const {
  if (settings_.is_of_run)
    std::erase_if(entries, [&](EntryIndex index) { return !notes_->contains((*cache_)[index].id); });
  sort_entries(*cache_, entries, settings_.sort);
  if (settings_.is_reversed) std::ranges::reverse(entries);
  return entries;
}

bool EntryList::is_open(const Entry& entry) const {
  const bool is_one_of_few = !entry.function || graph_counts_[*entry.function] <= max_open_graphs;
  return (entry.kind == Kind::wrapper || (entry.kind == Kind::graph && is_one_of_few)) != toggled_.contains(entry.id);
}

bool EntryList::is_open(const Group& group) const {
  const Entry& first = (*cache_)[group.roots.front()];
  const bool matters = first.function || (is_per_model(first.kind) && first.kind != Kind::triton_build);
  return (matters && group.roots.size() <= max_roots_of_open_group) != toggled_.contains(group.title);
}

}  // namespace kcache::app
