#pragma once

#include "agent/queue/slots.hpp"

// When a runner polls GitHub, as what, and when it stops waiting for the answer. Pure.
namespace stoker::queue::github {

enum class JobStage : std::uint8_t {
  none,
  storing,  // Acquired, and not yet on disk.
  running,
  abandoned,  // It is over at GitHub, and its worker is still cleaning up.
  completing,
};

struct Situation {
  Demand demand = Demand::none;
  JobStage job = JobStage::none;
  bool is_spent = false;   // An ephemeral runner that has had its job.
  bool has_offer = false;  // One that came during a job, and is taken up after it.
};

enum class Move : std::uint8_t { poll_online, poll_busy, take_offer, await_completion, end };
Move next_move(const Situation& now);
// Whether a job is about to be acquired or stored, which a reload has to wait for.
bool expects_job(const Situation& now);

// What the queue is waiting for.
enum class Wait : std::uint8_t {
  nothing,  // That could be interrupted.
  online_poll,
  busy_poll,  // Or a pause during a job.
  other,      // A session, or a pause with no job.
};

enum class Interruption : std::uint8_t {
  none,
  drop,
  close_session,  // And give an offer that is on its way a moment to arrive.
};
Interruption interruption_of(Wait wait, Move next);

}  // namespace stoker::queue::github
