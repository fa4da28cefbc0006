#include "agent/daemon/supervisor/disk_guard.hpp"

#include <utility>

#include "common/log.hpp"

namespace stoker::daemon {
namespace {

// Nothing announces that space has been freed.
constexpr Duration kCheckInterval = std::chrono::seconds(2);
constexpr Duration kRecheckDelay = std::chrono::minutes(1);

}  // namespace

void DiskGuard::look() {
  if (is_watching_ || is_stopped_) return;
  shortage_ = disks_.shortage();
  if (shortage_.empty()) return;
  is_watching_ = is_evicting_ = has_more_to_evict_ = true;
  tasks_.spawn(watch());
}

void DiskGuard::job_ended() {
  has_more_to_evict_ = true;
  changed_.notify();
  look();
}

void DiskGuard::stop() {
  is_stopped_ = true;
  changed_.notify();
}

Task<> DiskGuard::watch() {
  auto next_try = kNever;
  for (bool has_paused = false; is_watching_;) {
    if (std::exchange(has_more_to_evict_, false) || Clock::now() >= next_try) {
      is_evicting_ = true;
      log::warn(concat(shortage_, " Evicting idle workspaces and caches."));
      auto busy = hooks_.busy_slots();
      const auto evicted = co_await disks_.evict(std::move(busy));
      if (!evicted) log::warn(evicted.error().during("Cannot make room").one_line());
      next_try = evicted ? kNever : after(kRecheckDelay);
      is_evicting_ = false;
    }
    shortage_ = disks_.shortage();
    is_watching_ = !shortage_.empty() && !is_stopped_;
    if (is_watching_ && !std::exchange(has_paused, true))
      log::error(concat(shortage_, " Taking no jobs until there is room (free_space_floor)."));
    if (has_paused && shortage_.empty()) log::info("There is room again. Taking jobs.");
    hooks_.on_change();
    if (shortage_.empty() || is_stopped_) co_return;
    if (!has_more_to_evict_) co_await changed_.wait(after(kCheckInterval));
  }
}

}  // namespace stoker::daemon
