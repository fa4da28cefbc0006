#pragma once

#include "agent/queue/remote/claim.hpp"

// How a held task gets on. Pure.
namespace stoker::queue::gitea {

enum class TaskStage : std::uint8_t {
  preparing,
  fetching_workflows,
  offering,  // A job to the daemon.
  running,
  between_jobs,  // The last one's slot is still its own.
  reporting,
  ended,
};

// It is about to ask for a slot. One that waits for a server is not, lest it hold up the others.
constexpr bool wants_slot(TaskStage stage) {
  return stage == TaskStage::preparing || stage == TaskStage::offering;
}

// What becomes of a task's next job.
enum class Start : std::uint8_t {
  offer,
  wait,   // For the server's word that the task still stands.
  leave,  // The whole task, to a later daemon.
  drop,
};

constexpr Start decide_start(remote::Claim::Standing standing, bool is_draining) {
  using enum remote::Claim::Standing;
  if (standing == unconfirmed) return is_draining ? Start::leave : Start::wait;
  return standing == confirmed ? Start::offer : Start::drop;
}

}  // namespace stoker::queue::gitea
