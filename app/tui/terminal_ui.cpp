// FTXUI owns the terminal and reads its input. What is on the screen is the Shell's.

#include "tui/terminal_ui.hpp"

#include <ftxui/component/component_base.hpp>
#include <ftxui/component/event.hpp>
#include <ftxui/component/loop.hpp>
#include <ftxui/component/screen_interactive.hpp>
#include <ftxui/dom/node.hpp>
#include <unistd.h>

#include <csignal>
#include <iostream>

#include "sys/environment.hpp"
#include "sys/foreground.hpp"
#include "sys/hash.hpp"
#include "tui/shell.hpp"

namespace kcache::tui {
namespace {

using ftxui::Event;

Key key_of(const Event& event) {
  static const std::map<Event, Key> names{{Event::ArrowUp, "up"},
                                          {Event::ArrowDown, "down"},
                                          {Event::ArrowLeft, "left"},
                                          {Event::ArrowRight, "right"},
                                          {Event::PageUp, "pageup"},
                                          {Event::PageDown, "pagedown"},
                                          {Event::Home, "home"},
                                          {Event::End, "end"},
                                          {Event::Special("\x1b[1~"), "home"},
                                          {Event::Special("\x1b[4~"), "end"},
                                          {Event::Return, "enter"},
                                          {Event::Escape, "escape"},
                                          {Event::Tab, "tab"},
                                          {Event::TabReverse, "backtab"},
                                          {Event::Backspace, "backspace"},
                                          {Event::CtrlU, "clear"},
                                          {Event::CtrlP, "palette"}};
  const auto found = names.find(event);
  return found != names.end() ? found->second : (event.is_character() ? event.character() : "");
}

class ShellNode : public ftxui::Node {
 public:
  explicit ShellNode(Shell& shell) : shell_(shell) {}
  void Render(ftxui::Screen& screen) override { shell_.draw(screen); }

 private:
  Shell& shell_;
};

class ShellComponent : public ftxui::ComponentBase {
 public:
  explicit ShellComponent(Shell& shell) : shell_(shell) {}

  ftxui::Element OnRender() override { return std::make_shared<ShellNode>(shell_); }

  bool OnEvent(Event event) override {
    const Key key = key_of(event);
    if (key.empty() && !(event.is_mouse() && event.mouse().motion == ftxui::Mouse::Pressed))
      return event != Event::CtrlC && event != Event::CtrlZ;
    // Several events may come between two frames, and each must meet the screen that the last one left.
    ftxui::Screen unseen(event.screen_->dimx(), event.screen_->dimy());
    shell_.draw(unseen);
    if (!key.empty()) {
      shell_.take(key);
      return true;
    }
    const ftxui::Mouse& mouse = event.mouse();
    if (mouse.button == ftxui::Mouse::Left) shell_.click(mouse.x, mouse.y);
    if (mouse.button == ftxui::Mouse::WheelUp || mouse.button == ftxui::Mouse::WheelDown)
      shell_.wheel(mouse.x, mouse.y, mouse.button == ftxui::Mouse::WheelUp ? -1 : 1);
    return true;
  }

 private:
  Shell& shell_;
};

void serve_requests(app::Session& session, ftxui::ScreenInteractive& screen) {
  // OSC 52 reaches the clipboard of the machine that the user sits at, through ssh too.
  if (const std::string text = std::exchange(session.clipboard, ""); !text.empty())
    std::cout << "\x1b]52;c;" << to_base64(text) << '\a' << std::flush;
  if (const Strings editor = std::exchange(session.editor_to_start, {}); !editor.empty()) {
    screen.WithRestoredIO([&] {
      if (const Result<JobEnding> ending = Foreground().run(editor, {}); !ending)
        session.status = {ending.error().what(), app::Tone::bad};
    })();
    screen.PostEvent(Event::Custom);
  }
}

}  // namespace

bool has_terminal() {
  return isatty(STDIN_FILENO) != 0 && isatty(STDOUT_FILENO) != 0 && environment_variable("TERM") != "dumb";
}

void run_terminal_ui(const app::Launch& launch) {
  if (!has_terminal())
    throw Error("the terminal UI needs a terminal. Every command works without one: try `kcache stats`.");
  app::check_launch(launch);
  // FTXUI's loop turns many times a second by itself, so no task has to wake it.
  app::Session session(launch, [] {}, app::Settings::load());
  Shell shell(session, !environment_variable("NO_COLOR"));
  auto screen = ftxui::ScreenInteractive::Fullscreen();
  // FTXUI restores the terminal on SIGTERM, but knows neither of these.
  for (const int signal : {SIGHUP, SIGQUIT}) std::signal(signal, [](int) { std::raise(SIGTERM); });
  {
    ftxui::Loop loop(&screen, std::make_shared<ShellComponent>(shell));
    for (Moment next_progress; !loop.HasQuitted() && !shell.has_quit();) {
      if (session.poll() || (!session.tasks.idle() && now() > next_progress)) {
        next_progress = now() + std::chrono::milliseconds(200);
        screen.PostEvent(Event::Custom);
      }
      loop.RunOnceBlocking();
      serve_requests(session, screen);
    }
  }
  must(session.settings.save());
}

}  // namespace kcache::tui
