#include "agent/worker/requests.hpp"

#include "agent/worker/state/cancellation.hpp"

namespace stoker::worker {

void Request::apply_to(Cancellation& cancellation) const {
  if (kind == Kind::cancel) cancellation.request(reason);
  if (kind == Kind::force) cancellation.force(reason);
  if (kind == Kind::clear) cancellation.clear();
}

std::optional<Request> RequestWatch::stored_cancellation() const {
  const auto stored = folder_.cancel_request();
  const auto request = stored ? *stored : std::nullopt;
  if (!request) return std::nullopt;
  return Request{request->force ? Request::Kind::force : Request::Kind::cancel, request->reason};
}

Result<> RequestWatch::open(Cancellation& cancellation) {
  STOKER_LET(cancel_bell, platform::Doorbell::open(loop_, folder_.cancel_bell()));
  cancel_bell_ = std::move(cancel_bell);
  if (const auto request = stored_cancellation()) request->apply_to(cancellation);
  if (!order_.job.awaits_clearance) return success();
  STOKER_LET(clearance_bell, platform::Doorbell::open(loop_, folder_.clearance_bell()));
  clearance_bell_ = std::move(clearance_bell);
  if (!folder_.is_cleared()) cancellation.hold();
  return success();
}

void RequestWatch::listen(Handler handler) {
  using Kind = Request::Kind;
  handler_ = std::move(handler);
  signals_.emplace(loop_,
                   [this] { handler_({Kind::cancel, "The job's worker was told to stop."}); });
  if (order_.is_throw_away)
    daemon_.emplace(loop_, [this] { handler_({Kind::force, "stoker was ended."}); });
  // The bell counts even if the daemon could not store its reason.
  if (cancel_bell_)
    cancel_bell_->listen([this] { handler_(stored_cancellation().value_or(Request())); });
  if (clearance_bell_) clearance_bell_->listen([this] { handler_({Kind::clear}); });
}

}  // namespace stoker::worker
