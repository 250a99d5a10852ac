// A profile joined with the cache: run time by kernel, by line of the model and by module.
#pragma once

#include "formats/profile.hpp"
#include "mapping/line_costs.hpp"

namespace kcache {

// The overhead is a graph's own time between its kernels, on a CPU.
enum class KernelSort : uint8_t { generated, library, uncompiled, overhead };
inline constexpr auto kernel_sort_names =
    std::to_array<std::string_view>({"generated", "library", "uncompiled", "overhead"});

struct TimedKernel {
  std::string name;
  std::string operation;  // That launched it, unless it was generated.
  KernelSort sort = KernelSort::uncompiled;
  std::string entry;  // Its id, or its key if this cache lacks it.
  Spent spent;
  std::optional<Seconds> compile_time;
  std::optional<double> bytes_per_second;  // As if each of its tensors were read or written once.
  std::vector<FusedLine> lines;
};

struct TimedPart {
  std::string module;  // "model.layer.mlp". Empty for a line.
  Frame line;
  Seconds time{};  // A kernel's is shared evenly among its lines.
  Seconds compile_time{};
};

struct RunTimes {
  std::vector<TimedKernel> kernels;  // These three slowest first.
  std::vector<TimedPart> lines;
  std::vector<TimedPart> modules;
  std::vector<std::pair<std::string, Seconds>> files;
  Seconds total{};
  bool is_on_device = false;
  size_t unknown_graphs = 0;  // That ran, and that the cache lacks.
  Seconds unsplit{};          // In C++ kernels that the profile does not tell apart.

  [[nodiscard]] Seconds time_in(KernelSort sort) const;
  [[nodiscard]] LineCosts by_line() const;
};

[[nodiscard]] RunTimes join_profile(const Snapshot& cache, const Profile& profile);

}  // namespace kcache
