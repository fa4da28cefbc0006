#include "agent/queue/github/listening.hpp"

namespace stoker::queue::github {

Move next_move(const Situation& now) {
  const bool is_closed = now.demand == Demand::closed;
  // An offer lapses within a minute, so it is the next job that waits for the clean-up.
  if (now.job == JobStage::abandoned && now.has_offer && !now.is_spent) return Move::take_offer;
  // A poll could then bring only the next job, which may be offered once this one is complete.
  const bool is_ending = now.job == JobStage::completing || now.job == JobStage::abandoned;
  if (is_ending && is_closed) return Move::await_completion;
  if (now.job != JobStage::none) return Move::poll_busy;  // That is how its cancellation comes.
  if (now.is_spent) return Move::end;
  if (now.has_offer) return Move::take_offer;
  if (is_closed) return Move::end;
  return now.demand == Demand::wanted ? Move::poll_online : Move::poll_busy;
}

bool expects_job(const Situation& now) {
  if (now.job == JobStage::none || now.job == JobStage::storing) return true;
  return now.has_offer && now.job != JobStage::running;
}

Interruption interruption_of(Wait wait, Move next) {
  const bool is_poll_next = next == Move::poll_online || next == Move::poll_busy;
  switch (wait) {
    case Wait::nothing: break;
    // It is never just dropped, because an offer may be on its way.
    case Wait::online_poll:
      return next == Move::end ? Interruption::close_session : Interruption::none;
    case Wait::busy_poll: return next == Move::poll_busy ? Interruption::none : Interruption::drop;
    case Wait::other: return is_poll_next ? Interruption::none : Interruption::drop;
  }
  return Interruption::none;
}

}  // namespace stoker::queue::github
