#pragma once

#include "agent/worker/step_runner.hpp"
#include "agent/workflow/action.hpp"

namespace stoker::worker {

struct LoadedAction {
  workflow::Action definition;
  Path directory;
  std::string file;  // For messages.
};

// The work of a `uses:` step.
Task<Result<Conclusion>> run_action(RunningStep& step);

// Refuses a kind of action that cannot run here. A local one is looked at only when its step runs.
Result<> check_action_is_supported(std::string_view uses);

// Leaves `work` for the end of the job, with the step's `env`, inputs and saved state.
void register_post_stage(const RunningStep& step, const Template& condition, StepWork work);

}  // namespace stoker::worker
