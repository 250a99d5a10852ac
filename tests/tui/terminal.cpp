#include "tui/terminal.hpp"

namespace kcache::test {

Terminal::Terminal(app::Launch launch, int width, int height)
    : session_(std::move(launch), [] {}), screen_(width, height) {
  settle();
}

void Terminal::settle() {
  for (int frame = 0; frame < 2; ++frame) {
    wait_for_tasks(session_);
    screen_.Clear();
    shell_.draw(screen_);
  }
  text_.clear();
  places_.clear();
  for (int y = 0; y < screen_.dimy(); ++y) {
    for (int x = 0; x < screen_.dimx(); ++x) {
      text_ += screen_.at(x, y).empty() ? " " : screen_.at(x, y);
      places_.resize(text_.size(), {x, y});
    }
    text_ += '\n';
  }
}

void Terminal::click(std::string_view text) {
  REQUIRE_THAT(text_, ContainsSubstring(std::string(text)));
  const auto [x, y] = places_.at(text_.find(text));
  shell_.click(x, y);
  settle();
}

void Terminal::type(std::string_view characters) {
  for (const char character : characters) press({character});
}

void Terminal::press(const tui::Key& key) {
  shell_.take(key);
  settle();
}

}  // namespace kcache::test
