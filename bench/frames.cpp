// The CPU time of a frame in both interactive faces, without OpenGL's or the terminal's part. Usage: frames CACHE [ID
// TRACE] ID is an entry with a long source, and TRACE has many compiles, the first with a long graph. Without them,
// this only draws the first rows and exits.
#include <imgui.h>

#include <cstdio>

#include "gui/shell.hpp"
#include "tui/shell.hpp"

namespace {

using namespace kcache;

constexpr int frame_count = 300;

double thread_milliseconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) * 1e3 + static_cast<double>(time.tv_nsec) / 1e6;
}

// Takes a key as the terminal UI names it, and draws a frame.
using Face = std::function<void(const tui::Key&)>;

void measure(const char* face_name, app::Session& session, const Face& face, const std::string& long_source) {
  const auto press = [&](const Strings& keys) {
    for (const tui::Key& key : keys) {
      face(key);
      for (; !session.tasks.idle(); session.poll()) std::this_thread::sleep_for(std::chrono::milliseconds(1));
      for (int frame = 0; frame < 4; ++frame) face("");
    }
  };
  const auto row = [&](const char* what, const Strings& keys) {
    std::vector<double> times;
    for (int frame = 0; frame < frame_count; ++frame) {
      const double start = thread_milliseconds();
      session.poll();
      face(keys[frame % keys.size()]);
      times.push_back(thread_milliseconds() - start);
      std::this_thread::sleep_for(std::chrono::milliseconds(16));
    }
    std::ranges::sort(times);
    fmt::println("| {}: {} | {:.1f} ms | {:.1f} ms |", face_name, what, times[frame_count / 2],
                 times[frame_count * 99 / 100]);
    press({""});
  };

  press({"", "2", "T"});
  row("scrolling", {"pagedown"});
  row("sorting", {"S", "", "O", ""});
  press({"/"});
  row("typing a filter",
      {"f", "u", "s", "e", "d", "", "", "backspace", "backspace", "backspace", "backspace", "backspace"});
  press({"enter"});
  session.follow({app::Link::To::entry, long_source});
  press({"", "3", "tab"});
  row("a source of 50,000 lines", {"pagedown"});
  press({"1"});
  row("the overview of 1,000 compiles", {""});
  press({"5"});
  row("their timeline", {"l"});
  press({"8"});
  row("their list", {"j"});
  session.compiles.choose(0);
  press({"", "", "tab", "tab"});
  session.compiles.show_stage(session.compiles.active_pane, 0);
  row("a graph of 50,000 lines", {"pagedown"});
}

void measure_window(const app::Launch& launch, const std::string& long_source) {
  ImGui::CreateContext();
  ImGuiIO& io = ImGui::GetIO();
  io.DisplaySize = {1920, 1080};
  io.BackendFlags |= ImGuiBackendFlags_RendererHasTextures;
  io.ConfigInputTrickleEventQueue = true;
  app::Session session(launch, [] {});
  gui::Shell shell(session);
  const std::map<tui::Key, ImGuiKey> named{{"pagedown", ImGuiKey_PageDown},
                                           {"backspace", ImGuiKey_Backspace},
                                           {"enter", ImGuiKey_Enter},
                                           {"tab", ImGuiKey_Tab}};
  const auto face = [&](const tui::Key& key) {
    io.ClearInputKeys();
    io.ClearEventsQueue();
    if (named.contains(key))
      io.AddKeyEvent(named.at(key), true);
    else
      io.AddInputCharactersUTF8(key.c_str());
    shell.prepare(1);
    ImGui::NewFrame();
    shell.draw();
    ImGui::Render();
  };
  measure("window", session, face, long_source);
}

void measure_terminal(const app::Launch& launch, const std::string& long_source) {
  app::Session session(launch, [] {});
  tui::Shell shell(session, true);
  const auto face = [&](const tui::Key& key) {
    if (!key.empty()) shell.take(key);
    ftxui::Screen screen(200, 50);
    shell.draw(screen);
    static_cast<void>(screen.ToString());
  };
  measure("terminal", session, face, long_source);
}

void draw_first_rows(const fs::path& cache) {
  app::Session session({.cache_dir = cache, .view = app::View::entries}, [] {});
  tui::Shell shell(session, true);
  for (; session.list.rows().empty() && !session.tasks.idle(); session.poll())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  ftxui::Screen screen(200, 50);
  shell.draw(screen);
  std::_Exit(session.list.rows().empty() ? 1 : 0);
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc == 2) draw_first_rows(argv[1]);
  if (argc != 4) return 2;
  measure_window({.cache_dir = argv[1], .trace = argv[3]}, argv[2]);
  measure_terminal({.cache_dir = argv[1], .trace = argv[3]}, argv[2]);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  return 1;
}
