// The actions that need arguments. Each offers a command of kcache's, filled in for the selection, to edit and run.
#pragma once

#include <string>

namespace kcache::app {

class Session;

void offer_command(Session& session, std::string text);

// As if typed after `kcache`, with this session's cache and run. Its output goes to the activity.
void run_command(Session& session, const std::string& text);

}  // namespace kcache::app
