#pragma once

#include "agent/journal/writer.hpp"
#include "agent/worker/job/runtime.hpp"
#include "agent/worker/state/cancellation.hpp"

namespace stoker::worker {

// From "Set up job" to "Complete job".
Task<JobResult> run_job(const WorkOrder& order, Runtime& runtime, journal::Writer& writer,
                        Cancellation& cancellation);

// Ends what a dead worker has left: its open step, its processes, and the job-completed hook if
// that has not begun.
Task<JobResult> clean_up_job(const WorkOrder& order, Runtime& runtime, journal::Writer& writer,
                             Cancellation& cancellation, const journal::Transcript& so_far);

}  // namespace stoker::worker
