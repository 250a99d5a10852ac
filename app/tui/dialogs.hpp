#pragma once

#include "session/palette.hpp"
#include "tui/panes.hpp"

namespace kcache::tui {

// What lies over the view and takes every key: a prompt, a plan, the palette, the picker and the help.
class Dialogs {
 public:
  explicit Dialogs(app::Session& session) : session_(session), page_(session) {}

  void open_palette();
  [[nodiscard]] bool is_open() const;
  [[nodiscard]] bool takes_text() const { return session_.prompt || has_palette_ || session_.is_opening; }

  void draw(Canvas& canvas);
  void take(const Key& key);

 private:
  void draw_prompt(Canvas& canvas, const app::Prompt& prompt) const;
  void draw_plan(Canvas& canvas, const app::Proposal& proposal);
  void take_for_plan(const Key& key);
  void draw_choices(Canvas& canvas);
  void take_for_choices(const Key& key);
  void list_choices();
  [[nodiscard]] const std::vector<app::PaletteItem>& choices() const;
  void choose(size_t index);

  app::Session& session_;
  PagePane page_;

  // The palette and the picker are both a line to type in, above a list.
  bool has_palette_ = false;
  std::string query_;
  bool is_listed_ = false;
  std::vector<app::PaletteItem> palette_items_;
  ListPane list_;
};

}  // namespace kcache::tui
