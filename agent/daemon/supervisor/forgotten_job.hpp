#pragma once

#include "agent/queue/lease.hpp"

namespace stoker::daemon {

// A lease on a job that an earlier daemon began and that no queue knows any more. Nobody can take
// its result, so it is cancelled. But it has its slot and workspace until it has cleaned up.
queue::LeasePtr lease_on_forgotten_job(std::string id, queue::Reservation reservation);

}  // namespace stoker::daemon
