#include "agent/worker/state/step_stop.hpp"

namespace stoker::worker {

void StepStop::request(StopCause why) {
  if (!token_.stop_requested() || why == StopCause::misconduct) cause_ = why;
  token_.request_stop();
}

void StepStop::time_out_at(Deadline time) {
  deadline_ = time;
  if (time == kNever) return;
  if (Clock::now() >= time) return request(StopCause::timeout);
  watchers_.spawn(watch_deadline());
}

Task<> StepStop::watch_deadline() {
  const auto watched = deadline_;
  co_await token_.wait(watched);
  if (!is_paused_ && watched == deadline_) request(StopCause::timeout);
}

void StepStop::resume(Duration uncounted) {
  if (!is_paused_) return;
  is_paused_ = false;
  put_off(deadline_, uncounted);
  if (!token_.stop_requested()) time_out_at(deadline_);
}

void StepStop::follow(StopToken& other, Question is_still_wanted) {
  followed_.emplace_back(&other, [this, question = std::move(is_still_wanted)] {
    if (!question) return request(StopCause::cancellation);
    watchers_.spawn(reconsider(question));
  });
}

Task<> StepStop::reconsider(Question is_still_wanted) {
  if (token_.stop_requested()) co_return;
  const bool is_wanted = co_await is_still_wanted();
  if (!is_wanted) request(StopCause::cancellation);
}

Task<> StepStop::finish() {
  followed_.clear();
  token_.request_stop();
  co_await watchers_.join();
}

}  // namespace stoker::worker
