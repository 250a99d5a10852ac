#pragma once

#include <array>
#include <cstdint>
#include <string>

#include "sys/file.hpp"

namespace kcache::model {

enum class View : uint8_t { entries, source, problems, toolchain };
inline constexpr auto view_names = std::to_array<std::string_view>({"entries", "source", "problems", "toolchain"});

// What the command line says about where to look, and where to start.
struct Launch {
  fs::path cache_dir;  // Empty: where PyTorch would look.
  fs::path source_root;
  fs::path trace;
  std::string run;
  std::string python = "python3";
  bool demo = false;
  View view = View::entries;
  std::string select;
};

struct WindowOptions {
  fs::path screenshot;
  bool is_light = false;
  std::optional<float> scale;
  int width = 1500;
  int height = 900;
};

}  // namespace kcache::model
