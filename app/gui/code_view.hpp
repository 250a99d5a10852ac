#pragma once

#include <functional>
#include <optional>

#include "report/code.hpp"
#include "session/source_link.hpp"

namespace kcache::gui {

// Highlighted code that fills the region. Only the visible lines are drawn.
class CodeView {
 public:
  // Gives the line that was clicked, if any.
  std::optional<int> draw(const app::Code& code, const app::Highlight& highlight, const app::Margin& margin = {});

 private:
  int shown_revision_ = -1;
};

}  // namespace kcache::gui
