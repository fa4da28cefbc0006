#include "agent/worker/state/cancellation.hpp"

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
  const auto timeout = deadline_for(job_timeout);
  while (!finished_ && !requested() && Clock::now() < timeout) co_await changed_.wait(timeout);
  if (finished_) co_return;
  is_timeout_ = !requested();
  request(concat("The job has exceeded the maximum execution time of ",
                 format_duration(job_timeout), "."));

  const auto limit = deadline_for(limit_);
  while (!finished_ && Clock::now() < limit) co_await changed_.wait(limit);
  if (!finished_) force(reason_);
}

void Cancellation::finish() {
  finished_ = true;
  changed_.notify();
}

}  // namespace stoker::worker
