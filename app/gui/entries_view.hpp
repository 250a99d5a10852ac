#pragma once

#include "gui/code_view.hpp"
#include "gui/entry_table.hpp"

namespace kcache::gui {

// The list of entries, beside all that is known of the selected one.
class EntriesView {
 public:
  explicit EntriesView(app::Session& session) : session_(session), table_(session) {}
  void draw();

 private:
  void draw_detail();
  void draw_summary(const app::Inspection& inspection);

  app::Session& session_;
  EntryTable table_;
  CodeView code_;
};

}  // namespace kcache::gui
