#pragma once

#include "agent/worker/step/step_view.hpp"

namespace stoker::worker {

// Fills in the job's outputs and its environment's URL, but for those that hold a secret.
Result<> evaluate_job_results(const JobView& job, const Object& from_steps, StepLog& log,
                              JobResult& result);

}  // namespace stoker::worker
