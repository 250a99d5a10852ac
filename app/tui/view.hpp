#pragma once

#include <memory>

#include "tui/panes.hpp"

namespace kcache::tui {

// From this many columns on, panes stand side by side.
inline constexpr int wide_width = 120;

class View {
 public:
  explicit View(app::Session& session) : session(session) {}
  View(const View&) = delete;
  View& operator=(const View&) = delete;
  virtual ~View() = default;

  virtual void draw(Canvas& canvas, Area area) = 0;
  virtual bool take(const Key& key) = 0;
  // Keys and what they do, beside those of the view's actions.
  [[nodiscard]] virtual std::vector<std::pair<Key, std::string>> hints() const = 0;

  void move_focus(int step) { focus = (focus + step + pane_count) % pane_count; }

 protected:
  app::Session& session;
  int focus = 0;
  int pane_count = 1;  // As of the last frame.
};

// Each has a file of its own, but for the three that are only pages.
[[nodiscard]] std::unique_ptr<View> make_overview(app::Session& session);
[[nodiscard]] std::unique_ptr<View> make_problems(app::Session& session);
[[nodiscard]] std::unique_ptr<View> make_toolchain(app::Session& session);
[[nodiscard]] std::unique_ptr<View> make_entries(app::Session& session);
[[nodiscard]] std::unique_ptr<View> make_source(app::Session& session);
[[nodiscard]] std::unique_ptr<View> make_timeline(app::Session& session);
[[nodiscard]] std::unique_ptr<View> make_autotune(app::Session& session);
[[nodiscard]] std::unique_ptr<View> make_compiles(app::Session& session);
[[nodiscard]] std::unique_ptr<View> make_comparison(app::Session& session);

}  // namespace kcache::tui
