#pragma once

#include <imgui.h>

#include "gui/shell.hpp"
#include "support/support.hpp"

namespace kcache::test {

// The real window's content without a display. It reads the screen back from the glyphs that were drawn, so a test sees
// and clicks what a person would. Spaces are not drawn, and are ignored in what is looked for.
class Screen {
 public:
  explicit Screen(app::Launch launch);
  explicit Screen(const Workspace& work)
      : Screen(app::Launch{.cache_dir = work.root(), .source_root = work / "project", .view = app::View::entries}) {}

  [[nodiscard]] bool shows(std::string_view text) const { return find(text).has_value(); }
  void click(std::string_view text);
  void type(const char* text);
  void press(ImGuiKey key);

  [[nodiscard]] app::Session& session() { return session_; }

  void settle();

 private:
  void read_glyphs();
  [[nodiscard]] std::optional<ImVec2> find(std::string_view text) const;

  std::unique_ptr<ImGuiContext, void (*)(ImGuiContext*)> context_{ImGui::CreateContext(), ImGui::DestroyContext};
  app::Session session_;
  gui::Shell shell_{session_};
  std::string text_;
  std::vector<ImVec2> places_;  // Of each byte of `text_`.
};

}  // namespace kcache::test
