#include "agent/worker/state/cancellation.hpp"

#include "agent/worker/state/step_stop.hpp"
#include "common/text/text.hpp"

namespace stoker::worker {

void Cancellation::request(std::string reason) {
  if (!requested()) reason_ = reason.empty() ? "The job was cancelled." : std::move(reason);
  requested_.request_stop();
  changed_.notify();
}

void Cancellation::force(std::string reason) {
  request(std::move(reason));
  forced_.request_stop();
}

void Cancellation::fail(std::string reason) {
  if (!requested()) is_failure_ = true;
  force(std::move(reason));
}

void Cancellation::clear() {
  held_ = false;
  changed_.notify();
}

Task<bool> Cancellation::wait_for_clearance() {
  while (held_ && !requested()) co_await changed_.wait();
  co_return !held_;
}

Task<> Cancellation::watch(Duration job_timeout) {
  timeout_ = deadline_for(job_timeout);
  while (!finished_ && !requested() && (is_timeout_paused_ || Clock::now() < timeout_)) {
    const auto next_look = is_timeout_paused_ ? kNever : timeout_;
    co_await changed_.wait(next_look);
  }
  if (finished_) co_return;
  is_timeout_ = !requested();
  request(concat("The job has exceeded the maximum execution time of ",
                 format_duration(job_timeout), "."));

  const auto limit = deadline_for(limit_);
  while (!finished_ && Clock::now() < limit) co_await changed_.wait(limit);
  if (!finished_) force(reason_);
}

void Cancellation::resume_timeout(Duration uncounted) {
  is_timeout_paused_ = false;
  put_off(timeout_, uncounted);
  changed_.notify();
}

void Cancellation::finish() {
  finished_ = true;
  changed_.notify();
}

}  // namespace stoker::worker
