#pragma once

#include "agent/executor/fresh/layout.hpp"
#include "agent/worker/reported_job.hpp"

namespace stoker::worker {

// Why the job cannot have a fresh machine at the order's level, or nothing.
std::string objection_to_fresh(const WorkOrder& order);

// Runs the job from within its machine, and asks the outside for all else.
[[noreturn]] void run_inside(EventLoop& loop, platform::Machine& machine, const WorkOrder& order,
                             const executor::fresh::Layout& layout, ReportedJob& job,
                             Cancellation& cancellation);

// Where there is no machine to move into: only the job's folders and variables are its own.
Task<Result<>> run_in_place(EventLoop& loop, const WorkOrder& order,
                            const executor::fresh::Layout& layout, JobSite site, ReportedJob& job,
                            Cancellation& cancellation);

}  // namespace stoker::worker
