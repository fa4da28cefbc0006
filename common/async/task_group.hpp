#pragma once

#include "common/async/stop_token.hpp"

namespace stoker {

// Owns tasks that run side by side. Await join() or cancel() before it goes: destroying it under a
// running task is a bug, and ends the program there rather than later on freed memory.
class TaskGroup {
 public:
  explicit TaskGroup(EventLoop& loop, StopToken* parent = nullptr) : loop_(loop), stop_(parent) {}
  ~TaskGroup();

  // What the tasks heed.
  StopToken& stop_token() { return stop_; }

  void spawn(Task<> task);
  // Returns when every task has ended, or at the deadline.
  Task<> join(Deadline deadline = kNever);
  // Asks the tasks to stop, and returns when they have.
  Task<> cancel();

 private:
  EventLoop& loop_;
  StopToken stop_;
  int running_ = 0;
  Notifier ended_;
};

}  // namespace stoker
