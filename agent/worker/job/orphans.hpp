#pragma once

#include "agent/worker/job/running_job.hpp"

namespace stoker::worker {

// Ends the processes that the job has left behind, and names each in the log. One that has set
// RUNNER_TRACKING_ID to another value is spared with its children, unless the operator forbids it.
Task<> end_orphans(const RunningJob& job, StepLog& log);

}  // namespace stoker::worker
