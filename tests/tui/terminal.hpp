#pragma once
#include "support/support.hpp"
#include "tui/shell.hpp"

namespace kcache::test {

// The real terminal UI's content without a terminal.
class Terminal {
 public:
  explicit Terminal(app::Launch launch, int width = 80, int height = 24);
  explicit Terminal(const Workspace& work, int width = 80, int height = 24)
      : Terminal({.cache_dir = work.root(), .source_root = work / "project"}, width, height) {}

  [[nodiscard]] const std::string& text() const { return text_; }
  void click(std::string_view text);
  void type(std::string_view characters);
  void press(const tui::Key& key);
  void settle();
  [[nodiscard]] app::Session& session() { return session_; }

 private:
  app::Session session_;
  tui::Shell shell_{session_, true};
  ftxui::Screen screen_;
  std::string text_;
  std::vector<std::pair<int, int>> places_;  // Of each byte of `text_`.
};

}  // namespace kcache::test
