#pragma once

#include <list>

#include "common/async/task_group.hpp"

namespace stoker::worker {

inline void put_off(Deadline& deadline, Duration by) {
  if (deadline != kNever) deadline += by;
}

// The last two have been logged already. After misconduct, the step's further output is dropped.
enum class StopCause : std::uint8_t { timeout, cancellation, silence, misconduct };

// A step's one stop token, what triggers it, and which of those did. A step with no deadline that
// nobody cancels costs no task.
class StepStop {
 public:
  using Question = std::function<Task<bool>()>;

  explicit StepStop(EventLoop& loop) : watchers_(loop) {}

  StopToken& token() { return token_; }
  [[nodiscard]] std::optional<StopCause> cause() const { return cause_; }
  [[nodiscard]] Deadline deadline() const { return deadline_; }

  // The first cause stays, unless misconduct follows.
  void request(StopCause why);
  // Call it at most once.
  void time_out_at(Deadline time);
  // While the job is held, the deadline waits. It is then put off by `uncounted`.
  void pause() { is_paused_ = true; }
  void resume(Duration uncounted);
  // Cancels the step when `other` stops, unless `is_still_wanted` is given and then says yes.
  void follow(StopToken& other, Question is_still_wanted = nullptr);
  // Must be awaited after either of those two. It triggers the token, but gives it no cause.
  Task<> finish();

 private:
  Task<> watch_deadline();
  Task<> reconsider(Question is_still_wanted);

  StopToken token_;
  std::optional<StopCause> cause_;
  Deadline deadline_ = kNever;
  bool is_paused_ = false;
  TaskGroup watchers_;
  std::list<StopCallback> followed_;
};

}  // namespace stoker::worker
