#pragma once

#include "agent/job/result.hpp"
#include "agent/job/work_order.hpp"
#include "common/async/task.hpp"

namespace stoker::worker {

using OrphanReport = std::function<void(Severity, const std::string&)>;

// Ends the processes that the job has left behind, and reports each. One that has set
// RUNNER_TRACKING_ID to another value is spared with its children, unless the operator forbids it.
Task<> end_orphans(const WorkOrder& order, const OrphanReport& report);

}  // namespace stoker::worker
