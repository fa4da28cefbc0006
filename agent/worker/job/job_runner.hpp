#pragma once

#include "agent/journal/reader.hpp"
#include "agent/worker/job/running_job.hpp"

namespace stoker::worker {

// From "Set up job" to "Complete job".
Task<JobResult> run_job(RunningJob& job);

// Ends what a dead worker has left: its open step, its processes, and the job-completed hook if
// that has not begun.
Task<JobResult> clean_up_job(RunningJob& job, const journal::Transcript& so_far);

}  // namespace stoker::worker
