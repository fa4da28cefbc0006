#pragma once

#include "agent/worker/actions/action_library.hpp"
#include "agent/worker/step/step_runner.hpp"

namespace stoker::worker {

// The work of a `uses:` step's pre or main stage.
Task<Result<Conclusion>> run_action(RunningStep& step);

// The step as it is for its pre stage, if it has one. Only an action that has been fetched can.
std::optional<Step> pre_stage_of(const RunningJob& job, const Step& step, int depth = 0);

// The script or entry point of that stage.
const std::string& stage_of(Stage stage, const workflow::Action& action);

// Shares the saved state between an action's stages. The first has `run` called for the post stage.
using ActionRunner = Task<Result<Conclusion>> (*)(RunningStep&, const LoadedAction&);
void begin_stages(RunningStep& step, const LoadedAction& action, ActionRunner run);

// Leaves `work` for the end of the job, with the step's `env`, inputs and saved state.
void register_post_stage(const RunningStep& step, const Template& condition, StepWork work);

}  // namespace stoker::worker
