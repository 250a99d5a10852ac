#include "session/tasks.hpp"

#include <algorithm>

#include "sys/unicode.hpp"

namespace kcache::app {

constexpr size_t max_output_bytes = 256 << 10;

std::string Tasks::Task::progress_text() const {
  if (total > 0) return fmt::format("{}: {} of {}", title, done.load(), total.load());
  return done > 0 ? fmt::format("{}: {}", title, format_count(done, "file")) : title;
}

void Tasks::start(std::string channel, std::string title, Work work) {
  drop(channel);
  Task& task = tasks_.emplace_back();
  task.channel = std::move(channel);
  task.title = std::move(title);
  task.thread_ = std::jthread([this, &task, work = std::move(work)](const std::stop_token& stop) {
    const auto progress = [&](size_t done, size_t total) {
      task.done = done;
      task.total = total;
    };
    const auto output = [&](std::string_view text) {
      const std::scoped_lock lock(output_mutex_);
      new_output_ += text;
    };
    try {
      task.finish_ = work({stop, progress, output});
    } catch (const std::exception& error) {
      task.finish_ = [this, message = std::string(error.what())] { on_error_(message); };
    }
    task.has_ended_ = true;
    wake_();
  });
}

void Tasks::drop(std::string_view channel) {
  if (Task* task = running(channel)) {
    task->is_superseded_ = true;
    task->cancel();
  }
}

void Tasks::dispose_of(std::shared_ptr<const void> thing) {
  if (!thing) return;
  start("dispose", "", [thing = std::move(thing)](const Monitor&) mutable {
    thing.reset();
    return Finish();
  });
}

void Tasks::deliver(const Monitor& monitor, Finish finish) {
  {
    const std::scoped_lock lock(output_mutex_);
    delivered_.emplace_back(monitor.stop, std::move(finish));
  }
  wake_();
}

bool Tasks::poll() {
  std::unique_lock lock(output_mutex_);
  const auto delivered = std::exchange(delivered_, {});
  lock.unlock();
  for (const auto& [stop, finish] : delivered) {
    if (!stop.stop_requested()) finish();
  }

  // One at a time, so that a result can still supersede a task that ended with it.
  bool any_ended = false;
  const auto has_ended = [](const Task& task) { return task.has_ended_.load(); };
  for (auto task = tasks_.end(); (task = std::ranges::find_if(tasks_, has_ended)) != tasks_.end(); any_ended = true) {
    const Finish finish = task->is_superseded_ ? Finish() : std::move(task->finish_);
    tasks_.erase(task);
    if (finish) finish();
  }

  lock.lock();
  const bool has_output = !new_output_.empty();
  output_ += printable(std::exchange(new_output_, {}));
  if (output_.size() > max_output_bytes) output_.erase(0, output_.find('\n', output_.size() - max_output_bytes) + 1);
  return any_ended || has_output || !delivered.empty();
}

Tasks::Task* Tasks::running(std::string_view channel) {
  const auto found =
      std::ranges::find_if(tasks_, [&](const Task& task) { return task.channel == channel && !task.is_superseded_; });
  return found == tasks_.end() ? nullptr : &*found;
}

}  // namespace kcache::app
