#pragma once

#include <atomic>
#include <functional>
#include <list>
#include <mutex>
#include <string>
#include <thread>

#include "sys/monitor.hpp"

namespace kcache::app {

// Slow work runs on threads of its own, and its results are applied on the thread that draws.
class Tasks {
 public:
  using Finish = std::function<void()>;
  using Work = std::function<Finish(const Monitor&)>;

  class Task {
   public:
    std::string channel;
    std::string title;  // Empty for work that is too brief to announce.
    std::atomic<size_t> done = 0;
    std::atomic<size_t> total = 0;

    // "Scanning: 1,200 files", "Recompile: 3 of 8"
    [[nodiscard]] std::string progress_text() const;
    void cancel() { thread_.request_stop(); }

   private:
    friend class Tasks;
    std::atomic<bool> has_ended_ = false;
    bool is_superseded_ = false;
    Finish finish_;
    std::jthread thread_;  // Last, so that it is joined before the rest goes.
  };

  // `wake` is called from any thread when there is something new to draw. `on_error` gets what a task threw.
  Tasks(std::function<void()> wake, std::function<void(std::string_view message)> on_error)
      : wake_(std::move(wake)), on_error_(std::move(on_error)) {}

  // Cancels the task that runs on `channel`, whose result is then dropped.
  void start(std::string channel, std::string title, Work work);
  void drop(std::string_view channel);

  // Lets go of something whose end may wait for a disk.
  void dispose_of(std::shared_ptr<const void> thing);

  // From a task's own work: has `poll` apply a first result, unless the task has ended or was cancelled by then.
  void deliver(const Monitor& monitor, Finish finish);

  // Applies what has finished, and takes in new output. True if anything changed.
  bool poll();

  [[nodiscard]] bool idle() const { return tasks_.empty(); }
  [[nodiscard]] Task* running(std::string_view channel);
  [[nodiscard]] std::list<Task>& all() { return tasks_; }

  // What tasks have printed since the last `clear_output`.
  [[nodiscard]] const std::string& output() const { return output_; }
  void clear_output() { output_.clear(); }

 private:
  std::function<void()> wake_;
  std::function<void(std::string_view)> on_error_;
  std::mutex output_mutex_;
  std::string new_output_;
  std::vector<std::pair<std::stop_token, Finish>> delivered_;
  std::string output_;
  std::list<Task> tasks_;
};

}  // namespace kcache::app
