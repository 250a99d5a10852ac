#pragma once

#include "session/session.hpp"

namespace kcache::gui {

// The list of entries with its search box and filters.
class EntryTable {
 public:
  explicit EntryTable(app::Session& session) : session_(session) {}
  void draw();

 private:
  void draw_filters();
  void draw_rows();
  void draw_header();
  void draw_row(size_t index);
  void draw_name(const app::EntryList::Row& row);
  void click(size_t index);
  void take_keys();

  app::Session& session_;

  std::optional<app::EntryList::Row> to_toggle_;  // Rows must not change while they are drawn.
};

}  // namespace kcache::gui
