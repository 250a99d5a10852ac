#pragma once

#include <vector>

#include "cache/snapshot.hpp"
#include "host/cpu.hpp"
#include "host/cuda.hpp"
#include "host/python.hpp"

namespace kcache {

struct Host {
  Cpu cpu;
  std::vector<Gpu> gpus;
  Python python;

  [[nodiscard]] static Host here(Python python) { return {Cpu::of_this_machine(), find_gpus(), std::move(python)}; }
};

// What in a sound cache cannot be used on a machine, with one finding for each reason. This loads the cache's libraries
// in the host's Python, and so runs code from the cache. The entries of `damage` are left out.
[[nodiscard]] std::vector<Finding> verify_here(const Snapshot& cache, const Host& host, std::span<const Finding> damage,
                                               const Monitor& monitor = {});

}  // namespace kcache
