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

void parallel_for_light(size_t count, const std::function<void(size_t)>& work) {
  constexpr size_t batch_size = 512;
  const size_t batches = (count + batch_size - 1) / batch_size;
  parallel_for(batches, usable_cores(), {}, [&](size_t batch) {
    const size_t end = std::min(count, (batch + 1) * batch_size);
    for (size_t i = batch * batch_size; i < end; ++i) work(i);
  });
}

}  // namespace kcache
