#pragma once

#include <optional>

#include "report/page.hpp"

namespace kcache::gui {

// Gives the link that was clicked, if any.
std::optional<app::Link> draw_page(const app::Page& page);

}  // namespace kcache::gui
