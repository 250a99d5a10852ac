#pragma once

#include <deque>
#include <set>
#include <string>
#include <vector>

#include "cache/stats.hpp"
#include "mapping/query.hpp"
#include "report/page.hpp"
#include "session/entry_notes.hpp"

namespace kcache::app {

// The rows of the entries view: a flat table, or a tree of model function, graph, wrapper, kernel and build.
class EntryList {
 public:
  struct Settings {
    Filter filter;
    SortKey sort = SortKey::size;
    bool is_reversed = false;
    bool is_tree = true;     // A filter shows its matches flat.
    bool is_of_run = false;  // Only what the open run touched.
  };

  struct Group {
    std::string title;
    std::vector<EntryIndex> roots;
    Total total;
    std::string key;  // Only of entries that are alike, such as one kernel in each layer or on each rank.
  };

  struct Row {
    enum class Fold : uint8_t { leaf, closed, open };
    const Entry* entry = nullptr;  // Either this or `group`.
    const Group* group = nullptr;
    int depth = 0;
    Fold fold = Fold::leaf;

    // The same after a rescan.
    [[nodiscard]] const std::string& name() const {
      return entry ? entry->id : (group->key.empty() ? group->title : group->key);
    }
  };

  void show(SnapshotPtr cache);
  void set_notes(std::shared_ptr<const EntryNotes> notes);
  void set(Settings settings);
  // `set` in two steps, of which the second may run on any thread: this takes the settings and keeps its rows, and
  // gives what makes the list to `replace` it with.
  [[nodiscard]] std::function<std::shared_ptr<EntryList>()> set_later(Settings settings);
  bool replace(EntryList&& arranged);  // Unless this has changed since.
  void toggle(const Row& row);

  // Opens the tree down to an entry. Gives its row, unless a filter hides it.
  std::optional<size_t> reveal(const Entry& entry);

  // A row's name and a remark after it. In the tree, it does not repeat what the rows above it say.
  [[nodiscard]] std::pair<Span, Span> label(const Row& row) const;

  // The cells of a row after its name, under `column_titles`.
  static constexpr auto column_titles = std::to_array<std::string_view>({"Kind", "State", "Size", "Compile", "Used"});
  [[nodiscard]] std::array<Span, column_titles.size()> cells(const Row& row) const;

  [[nodiscard]] const Settings& settings() const { return settings_; }
  [[nodiscard]] const std::vector<Row>& rows() const { return rows_; }

 private:
  void make_groups();
  void make_rows();
  void add_siblings(const std::vector<EntryIndex>& siblings, int depth);
  void add_subtree(const Entry& entry, int depth);
  [[nodiscard]] std::vector<EntryIndex> children(const Entry& entry) const;
  [[nodiscard]] std::vector<EntryIndex> sorted(std::vector<EntryIndex> entries) const;
  [[nodiscard]] bool is_open(const Entry& entry) const;
  [[nodiscard]] bool is_open(const Group& group) const;

  [[nodiscard]] const EntryNote& note_on(const Entry& entry) const;
  [[nodiscard]] std::optional<Seconds> time_of(const Entry& entry) const;

  SnapshotPtr cache_;
  std::shared_ptr<const EntryNotes> notes_ = std::make_shared<EntryNotes>();
  Settings settings_;
  size_t revision_ = 0;
  std::shared_ptr<const std::vector<Group>> groups_;
  std::vector<size_t> graph_counts_;  // By function.
  std::deque<Group> repeats_;
  std::set<std::string, std::less<>> toggled_;  // Ids and titles of what is not folded as by default.
  std::vector<Row> rows_;
};

}  // namespace kcache::app
