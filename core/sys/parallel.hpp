#pragma once

#include <cstddef>
#include <functional>

#include "sys/monitor.hpp"

namespace kcache {

[[nodiscard]] unsigned usable_cores();

// Runs `work` on this many threads, the caller's among them, and rethrows the first exception.
void on_threads(unsigned threads, const std::function<void()>& work);

// Calls `work` with each index below `count`. After a stop request no further call starts.
void parallel_for(size_t count, unsigned threads, const Monitor& monitor, const std::function<void(size_t)>& work);

// The same on all cores, for work that takes less time than handing out its index would.
void parallel_for_light(size_t count, const std::function<void(size_t)>& work);

}  // namespace kcache
