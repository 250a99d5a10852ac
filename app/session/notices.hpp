// What a pane says while it has nothing to show, and the help.
#pragma once

#include "report/page.hpp"
#include "session/launch.hpp"

namespace kcache::app {

class Session;

[[nodiscard]] std::optional<Notice> why_empty(Session& session, View view);

// Of the pane of generated code.
[[nodiscard]] std::optional<Notice> why_no_code(const Session& session);
[[nodiscard]] std::optional<Notice> why_no_probes(Session& session);
inline const Notice no_entry_fits{"No entry fits", "Clear the search, or choose another kind or state."};

inline const Notice no_cache_for_problems{
    "No cache is open", "Open one to see its failed and damaged entries. A log can be explained without one."};

// Every key, and what it does.
[[nodiscard]] Page help_page(Session& session);

}  // namespace kcache::app
