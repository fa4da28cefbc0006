#pragma once

#include "agent/worker/job/running_job.hpp"

namespace stoker::worker {

// Before anything is logged.
void register_secrets(const RunningJob& job);

// The step "Set up job".
Task<Result<>> set_up_job(RunningJob& job, StepLog& log);

}  // namespace stoker::worker
