#pragma once
#include "session/command_actions.hpp"
#include "tui/terminal.hpp"
#ifdef KCACHE_GUI
#include "gui/screen.hpp"
#endif

namespace kcache::test {

// Opens the terminal UI and then the window, does something in each, and checks that it then shows a text.
inline void in_each_face(const app::Launch& launch, const std::function<void(app::Session&)>& act,
                         const std::string& text) {
  Terminal terminal(launch, 200, 50);
  act(terminal.session());
  terminal.settle();
  CHECK_THAT(terminal.text(), ContainsSubstring(text));
#ifdef KCACHE_GUI
  Screen screen(launch);
  act(screen.session());
  screen.settle();
  CHECK(screen.shows(text));
#endif
}

}  // namespace kcache::test
