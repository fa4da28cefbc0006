#include "agent/daemon/supervisor/disk_guard.hpp"

#include <utility>

#include "common/log.hpp"

namespace stoker::daemon {
namespace {

// Nothing announces that space has been freed.
constexpr Duration kCheckInterval = std::chrono::seconds(2);
constexpr Duration kRecheckDelay = std::chrono::minutes(1);
constexpr Duration kTrialHoldsFor = std::chrono::seconds(1);
constexpr std::string_view kUntilRoom = " Taking no jobs until there is room (free_space_floor).";
constexpr std::string_view kUntilMended = " Taking no jobs until that is mended.";

}  // namespace

void DiskGuard::examine(Scrutiny scrutiny) {
  obstacle_ = disks_.obstacle(scrutiny);
  shortage_ = disks_.shortage();
  if (scrutiny == Scrutiny::trial) next_trial_ = after(kTrialHoldsFor);
}

void DiskGuard::inspect(Scrutiny scrutiny) {
  if (is_watching_ || is_stopped_) return;
  examine(scrutiny);
  if (trouble().empty()) return;
  is_watching_ = has_more_to_evict_ = true;
  is_evicting_ = needs_room();
  tasks_.spawn(watch());
}

void DiskGuard::look() {
  inspect(Clock::now() >= next_trial_ ? Scrutiny::trial : Scrutiny::glance);
}

void DiskGuard::job_ended() {
  has_more_to_evict_ = true;
  changed_.notify();
  inspect(Scrutiny::trial);
}

void DiskGuard::stop() {
  is_stopped_ = true;
  changed_.notify();
}

// Gives when to try again, even if no job has ended.
Task<Deadline> DiskGuard::evict() {
  is_evicting_ = true;
  log::warn(concat(trouble(), " Evicting idle workspaces and caches."));
  auto busy = hooks_.busy_slots();
  const auto evicted = co_await disks_.evict(std::move(busy));
  if (!evicted) log::warn(evicted.error().during("Cannot make room").one_line());
  is_evicting_ = false;
  co_return evicted ? kNever : after(kRecheckDelay);
}

Task<> DiskGuard::watch() {
  auto next_try = kNever;
  std::string_view awaited;
  while (true) {
    if (needs_room() && (std::exchange(has_more_to_evict_, false) || Clock::now() >= next_try))
      next_try = co_await evict();
    examine(Scrutiny::trial);
    const bool is_over = trouble().empty() || is_stopped_;
    is_watching_ = !is_over;
    const auto wanted = needs_room() ? kUntilRoom : kUntilMended;
    if (!is_over && std::exchange(awaited, wanted) != wanted) log::error(concat(trouble(), wanted));
    if (!awaited.empty() && trouble().empty())
      log::info(awaited == kUntilRoom ? "There is room again. Taking jobs."
                                      : "The folder can be written to again. Taking jobs.");
    hooks_.on_change();
    if (is_over) co_return;
    if (!has_more_to_evict_ || !needs_room()) co_await changed_.wait(after(kCheckInterval));
  }
}

}  // namespace stoker::daemon
