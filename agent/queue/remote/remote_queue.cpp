#include "agent/queue/remote/remote_queue.hpp"

#include "agent/queue/registration_folders.hpp"
#include "common/log.hpp"

namespace stoker::queue::remote {

RemoteQueue::RemoteQueue(Runner runner, Duration refusal_timeout)
    : runner_(std::move(runner)), life_(runner_.is_ephemeral), outage_(refusal_timeout) {}

ServerState RemoteQueue::state() const {
  return life_.state(is_connected(), !trouble().empty());
}

void RemoteQueue::on_connected() {
  outage_.end();
  log::info(concat("Listening for jobs as ", name(), " of ", url()));
}

void RemoteQueue::on_answer() {
  if (outage_.end()) log::info(concat(name(), " has reached ", url(), " again"));
}

std::optional<Duration> RemoteQueue::on_failure(const Failure& failure,
                                                std::string_view retry_after) {
  const auto verdict = outage_.fail(failure, Clock::now(), retry_after);
  if (verdict.pause) {
    const auto line = concat(name(), ": ", trouble());
    verdict.is_news ? log::warn(line) : log::debug(line);
  } else {
    life_.dismiss();
    // Of a runner that has had its one job, that is to be expected.
    if (!life_.is_spent()) dismissal_ = failure.error;
  }
  return verdict.pause;
}

void RemoteQueue::end_job(Settlement settlement) {
  life_.end_job(settlement);
  if (const auto erased = erase_if_spent(); !erased) log::warn(erased.error().one_line());
}

Result<LeasePtr> RemoteQueue::end() {
  life_.end();
  STOKER_TRY(erase_if_spent());
  if (dismissal_) return *dismissal_;
  return LeasePtr();
}

Result<> RemoteQueue::erase_if_spent() const {
  if (!life_.should_erase_registration() || was_replaced()) return success();
  return erase_registration(runner_.folder);
}

}  // namespace stoker::queue::remote
