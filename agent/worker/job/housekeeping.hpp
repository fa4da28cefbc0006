#pragma once

#include "agent/worker/job/running_job.hpp"

namespace stoker::worker {

// When the job's processes are gone: applies the workspace policy, and keeps the caches within
// their sizes.
Task<> tidy_up_after(RunningJob& job, StepLog& log);

// Removes idle workspaces and then cache entries, until the disk has room. Gives a line about each.
Strings make_room(const WorkOrder& order);

}  // namespace stoker::worker
