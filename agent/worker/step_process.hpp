#pragma once

#include "agent/worker/running_step.hpp"
#include "platform/process.hpp"

namespace stoker::worker {

// Runs a process for a step and gives its exit code. If the step must stop, the process and all
// that it started are gone when this returns, and the result is an error.
Task<Result<int>> supervise(RunningStep& step, const platform::Command& command,
                            const platform::OutputHandler& on_output);

// The same, with its output going through commands and matchers into the log.
Task<Result<int>> run_logged(RunningStep& step, const platform::Command& command);

}  // namespace stoker::worker
