#pragma once

#include "agent/job/work_order.hpp"
#include "common/error.hpp"

// Which failures of a job's set-up count towards pausing its runner. Whatever a workflow can bring
// about must not, or whoever may run one could stop the runner for all.
namespace stoker::worker {

// For an error in making the job's folders or its fresh machine.
bool is_machines_fault(const Error& error, const WorkOrder& order);
// A start hook is a common way to turn a stranger's jobs away.
bool start_hook_speaks_of_machine(const Job& job);

}  // namespace stoker::worker
