#include "agent/queue/lease.hpp"

#include <utility>

namespace stoker::queue {

Lease::Lease(Assignment assignment, Reservation reservation)
    : assignment_(std::move(assignment)), reservation_(std::move(reservation)) {
  reservation_.confirm();
}

void Lease::cancel(const journal::CancelRequest& request) {
  if (!cancellation_ || (request.force && !cancellation_->force)) cancellation_ = request;
  // A copy, because the holder may answer by setting another.
  if (const auto handler = holder_.on_cancel) handler(request);
}

void Lease::grant_clearance() {
  if (!std::exchange(is_cleared_, true) && holder_.on_clearance) holder_.on_clearance();
}

// The cancellation comes first, so that nothing of a cancelled job is let run.
void Lease::set_holder(Holder holder) {
  holder_ = std::move(holder);
  if (cancellation_) cancel(*cancellation_);
  if (is_cleared_ && holder_.on_clearance) holder_.on_clearance();
}

}  // namespace stoker::queue
