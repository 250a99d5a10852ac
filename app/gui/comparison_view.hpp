#pragma once

#include "gui/code_view.hpp"
#include "session/session.hpp"

namespace kcache::gui {

// What differs between two entries, above their code.
class ComparisonView {
 public:
  void draw(app::Session& session);

 private:
  std::array<CodeView, 2> sides_;
};

}  // namespace kcache::gui
