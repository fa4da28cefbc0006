#pragma once

#include <map>

#include "agent/job/result.hpp"
#include "agent/workflow/submission.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::queue::gitea {

// All that a later daemon needs to go on with a task, since the server never hands one out again.
// It holds the job's secrets, and goes with the task.
struct TaskState {
  std::string id;  // Names the state file, and the folders of the task's jobs.
  Value task;
  bool takes_summaries = false;       // The server does.
  bool has_called_workflows = false;  // They have been fetched, or that has failed for good.
  std::vector<workflow::WorkflowFile> called;
  std::string call_error;
  std::map<std::string, JobResult> results;  // Of the parts before the current one.
};

// `folder` is the registration's.
Result<> store(const TaskState& saved, const Path& folder);
Result<> erase(const TaskState& saved, const Path& folder);
// A damaged one is logged and removed. One in a newer format is an error.
Result<std::vector<TaskState>> load_task_states(const Path& folder);

}  // namespace stoker::queue::gitea
