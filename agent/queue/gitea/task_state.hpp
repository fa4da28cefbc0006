#pragma once

#include <map>

#include "agent/job/result.hpp"
#include "agent/queue/remote/state_file.hpp"
#include "agent/workflow/submission.hpp"
#include "common/result.hpp"
#include "platform/path.hpp"

namespace stoker::queue::gitea {

// What a task's state file holds.
struct TaskState {
  std::string id;  // Names the state file, and the folders of the task's jobs.
  Value task;
  bool takes_summaries = false;       // The server does.
  bool has_called_workflows = false;  // They have been fetched, or that has failed for good.
  std::vector<workflow::WorkflowFile> called;
  std::string call_error;
  std::map<std::string, JobResult> results;  // Of the parts before the current one.
  std::string begun;                         // The id of the latest job that a worker has begun.
};

Object record_of(const TaskState& saved);

// `folder` is the registration's.
remote::StateFile state_file_of(const TaskState& saved, const Path& folder);
Result<std::vector<TaskState>> load_task_states(const Path& folder);

}  // namespace stoker::queue::gitea
