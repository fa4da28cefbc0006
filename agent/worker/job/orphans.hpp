#pragma once

#include "agent/executor/log.hpp"
#include "agent/job/work_order.hpp"
#include "common/async/task.hpp"

namespace stoker::worker {

// Ends the processes that the job has left behind, and names each in the log. One that has set
// RUNNER_TRACKING_ID to another value is spared with its children, unless the operator forbids it.
Task<> end_orphans(const WorkOrder& order, executor::Log& log);

}  // namespace stoker::worker
