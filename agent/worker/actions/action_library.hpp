#pragma once

#include "agent/job/action_reference.hpp"
#include "agent/worker/step/running_step.hpp"
#include "agent/workflow/action.hpp"

// Where a job's actions come from: its workspace, or other repositories.
namespace stoker::worker {

inline constexpr int kDeepestComposite = 9;

struct LoadedAction {
  workflow::Action definition;
  Path directory;
  std::string file;  // For messages.
};

// One of another repository must have been fetched.
Result<LoadedAction> load_action(const RunningJob& job, const ActionReference& reference);

// Those that have to be fetched: neither local nor built in.
Result<std::vector<ActionReference>> remote_actions_of(const RunningJob& job,
                                                       const std::vector<Step>& steps);

// Side by side, and then those that composite actions among them use. Each once a job.
Task<Result<>> fetch_actions(RunningStep& step, std::vector<ActionReference> actions);

}  // namespace stoker::worker
