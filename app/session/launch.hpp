#pragma once

#include <string>

#include "session/views.hpp"
#include "sys/file.hpp"

namespace kcache::app {

// What the command line says about where to look, and where to start.
struct Launch {
  fs::path cache_dir;  // Empty: where PyTorch would look.
  fs::path source_root;
  fs::path trace;
  std::string run;
  std::string python = "python3";
  bool demo = false;
  std::optional<View> view;  // Nothing: the overview, or the entries if one is selected.
  std::string select;
};

// Whether --run means anything to a command.
[[nodiscard]] bool takes_run(std::string_view command);

// Throws when the cache that it names cannot be opened, so that no face starts for nothing.
void check_launch(const Launch& launch);

struct WindowOptions {
  fs::path screenshot;
  std::optional<bool> is_light;  // Nothing: as it was last time.
  std::optional<float> scale;
  int width = 1500;
  int height = 900;
};

}  // namespace kcache::app
