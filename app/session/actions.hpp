#pragma once

#include <optional>
#include <span>
#include <string_view>

#include "session/launch.hpp"

namespace kcache::app {

class Session;

// Something to do with the selection. Buttons, menus and keys all come from one table of these.
struct Action {
  std::string_view label;
  char key;                                       // Or 0.
  std::string_view (*why_unavailable)(Session&);  // Empty when it can be done.
  void (*run)(Session&);
  std::optional<View> button_in;  // Also where its key is hinted at. Menus and keys have every action.
};

[[nodiscard]] std::span<const Action> actions();

[[nodiscard]] inline std::string key_name(const Action& action) {
  return action.key == 0 ? "" : std::string(1, action.key);
}

// Takes the keys that mean the same in both faces: those of views and actions. False for any other.
bool take_key(char key, Session& session);

// Runs the action, or says in the status line why it cannot be run.
void perform(const Action& action, Session& session);

}  // namespace kcache::app
