#include "agent/daemon/supervisor/health_watch.hpp"

#include <utility>

#include "common/log.hpp"

namespace stoker::daemon {

HealthWatch::HealthWatch(TaskGroup& tasks, Check check, Duration interval,
                         std::function<void()> on_change)
    : tasks_(tasks),
      check_(std::move(check)),
      interval_(interval),
      on_change_(std::move(on_change)),
      trouble_(check_ ? "The health hook has not yet passed." : "") {}

void HealthWatch::look_again() {
  pass_expiry_ = Deadline();
  if (check_ && !is_stopped_) ask();
}

void HealthWatch::ask() {
  is_due_ = is_in_doubt_ = true;
  woken_.notify();
  if (!std::exchange(is_watching_, true)) tasks_.spawn(watch());
}

bool HealthWatch::take_pass() {
  if (!check_ || Clock::now() < std::exchange(pass_expiry_, Deadline())) return true;
  if (!is_in_doubt_ && !has_failed_) ask();
  return false;
}

void HealthWatch::stop() {
  if (std::exchange(is_stopped_, true)) return;
  is_due_ = is_in_doubt_ = false;
  if (running_check_ != nullptr) running_check_->request_stop();
  woken_.notify();
}

void HealthWatch::note(std::string trouble) {
  // Time enough for whoever has asked to come back for it.
  constexpr Duration kPassHoldsFor = std::chrono::seconds(1);
  if (!trouble.empty() && trouble != trouble_)
    log::error(concat("Taking no jobs until the health hook passes. ", trouble));
  if (trouble.empty() && has_failed_) log::info("The health hook passes again.");
  trouble_ = std::move(trouble);
  has_failed_ = !trouble_.empty();
  const bool was_awaited = std::exchange(is_in_doubt_, is_due_);
  pass_expiry_ = was_awaited && !is_due_ && !has_failed_ ? after(kPassHoldsFor) : Deadline();
  on_change_();
}

Task<> HealthWatch::watch() {
  co_await woken_.wait(Clock::now());  // Whoever has asked is not to be called back meanwhile.
  while (!is_stopped_ || is_due_) {
    is_due_ = false;
    StopToken unwanted;
    running_check_ = &unwanted;
    auto found = co_await check_(unwanted);
    running_check_ = nullptr;
    if (!unwanted.stop_requested()) note(std::move(found));
    if (!is_due_ && !is_stopped_) co_await woken_.wait(after(interval_));
  }
  is_watching_ = false;
}

}  // namespace stoker::daemon
