#pragma once

#include <string>

#include "report/page.hpp"

namespace kcache::app {

// Work that the user started, such as a recompile: its live output is in Tasks, and its report arrives here.
struct Activity {
  static constexpr std::string_view channel = "activity";

  std::string title;  // Empty when there is none to show.
  Page report;
};

}  // namespace kcache::app
