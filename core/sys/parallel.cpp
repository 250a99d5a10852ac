#include "sys/parallel.hpp"

#include <algorithm>
#include <atomic>
#include <future>
#include <vector>

namespace kcache {

void on_threads(unsigned threads, const std::function<void()>& work) {
  std::vector<std::future<void>> helpers;
  for (unsigned i = 1; i < threads; ++i) helpers.push_back(std::async(std::launch::async, work));
  work();
  for (auto& helper : helpers) helper.get();
}

void parallel_for(size_t count, unsigned threads, const Monitor& monitor, const std::function<void(size_t)>& work) {
  std::atomic<size_t> next = 0;
  std::atomic<size_t> done = 0;
  on_threads(static_cast<unsigned>(std::min<size_t>(threads, count)), [&] {
    for (size_t i = next++; i < count && !monitor.stop.stop_requested(); i = next++) {
      work(i);
      monitor.progress(++done, count);
    }
  });
}

}  // namespace kcache
