// The views that both faces have. Each has a row in views.cpp.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

namespace kcache::app {

class Page;
class Session;

enum class View : uint8_t { overview, entries, source, problems, timeline, autotune, toolchain, compiles };

// What a view says while it has nothing to show: why, and what would fill it.
struct Notice {
  std::string title;
  std::string explanation;
};

struct ViewTraits {
  View view;
  std::string_view name;
  char key;
  std::optional<Notice> (*why_empty)(Session&);
  std::vector<const Page*> (*pages)(Session&);  // Whose links and commands the palette offers. Some may be null.
};

[[nodiscard]] std::span<const ViewTraits> views();  // In the order of the tabs, which is that of the enum.
[[nodiscard]] const ViewTraits& traits_of(View view);
[[nodiscard]] std::span<const std::string_view> view_names();

}  // namespace kcache::app
