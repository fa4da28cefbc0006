#pragma once

#include "agent/worker/builtin/builtin.hpp"
#include "agent/worker/step/running_step.hpp"

// Runs a built-in action as a step.
namespace stoker::worker {

// Why it cannot do what the step asks. Empty if it can.
std::string objection_to(RunningStep& step, const Builtin& builtin);
Task<Result<Conclusion>> run_builtin(RunningStep& step, const Builtin& builtin);

}  // namespace stoker::worker
