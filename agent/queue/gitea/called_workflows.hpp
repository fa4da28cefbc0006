#pragma once

#include "agent/queue/gitea/protocol.hpp"
#include "agent/queue/gitea/task_plan.hpp"

namespace stoker::queue::gitea {

// Every reusable workflow that the task calls, at any depth. The job's token goes to its own server
// alone.
Task<TaskPlan::Called> fetch_called_workflows(const RunnerService& service, const Value& task,
                                              StopToken& stop);

}  // namespace stoker::queue::gitea
