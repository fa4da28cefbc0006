#pragma once

#include "agent/worker/step/running_step.hpp"

namespace stoker::worker {

// What a stage does. An error is logged and fails the step.
using StepWork = std::function<Task<Result<Conclusion>>(RunningStep&)>;

// Takes a stage through its life: env, name, condition, time limit, the work, the command files and
// continue-on-error.
Task<Conclusion> run_stage(RunningStep& step, const StepWork& work);

// Its two halves. The first gives nothing if the stage is due.
std::optional<Conclusion> settle_without_running(RunningStep& step);
Task<Conclusion> run_due_stage(RunningStep& step, const StepWork& work);

// The main stage of a `run:` or `uses:` step.
StepWork main_work_of(const Step& step);

// As far as it is known before any expression is evaluated.
std::string display_name(const Step& step);

}  // namespace stoker::worker
