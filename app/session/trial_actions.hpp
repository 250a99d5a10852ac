// "Try the fixes": `kcache fix` on the open run's job, with its table filling as the trials end.
#pragma once

#include <string_view>

namespace kcache::app {

class Session;

[[nodiscard]] std::string_view why_no_trials(Session& session);  // Empty when they can start.

// Asks first. The command can be edited, since a recording keeps none of its secrets.
void offer_trials(Session& session);

}  // namespace kcache::app
