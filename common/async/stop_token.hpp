#pragma once

#include <atomic>
#include <list>

#include "common/async/task.hpp"

namespace stoker {

class StopToken;

// While it lives, `on_stop` is called when `token` is asked to stop, or at once if it has been.
class StopCallback {
 public:
  // The token may be null, for one that never stops.
  StopCallback(StopToken* token, std::function<void()> on_stop);
  StopCallback(const StopCallback&) = delete;
  StopCallback& operator=(const StopCallback&) = delete;
  ~StopCallback();

 private:
  friend StopToken;
  StopToken* token_;
  std::function<void()> on_stop_;
};

// The one way to end work that is no longer wanted: waits, calls, processes and work off the loop.
// A request cannot be taken back. Only stop_requested() may be called from another thread.
class StopToken {
 public:
  // It also stops when `parent` does, which must outlive it.
  explicit StopToken(StopToken* parent);
  StopToken() : StopToken(nullptr) {}

  void request_stop();
  [[nodiscard]] bool stop_requested() const { return requested_; }
  // False if it was cut short.
  Task<bool> sleep(Duration duration);
  // Returns once a stop is requested, or at the deadline.
  Task<> wait(Deadline deadline = kNever);

 private:
  friend StopCallback;

  std::atomic<bool> requested_ = false;
  std::list<StopCallback*> callbacks_;
  Notifier woken_;
  StopCallback on_parent_;
};

}  // namespace stoker
