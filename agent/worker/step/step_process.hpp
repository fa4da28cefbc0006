#pragma once

#include "agent/worker/step/running_step.hpp"
#include "platform/process.hpp"

namespace stoker::worker {

struct StopStage {
  platform::Urgency urgency;
  Duration grace;  // Before the next.
};
std::array<StopStage, 3> stop_stages(Duration grace);

// Ends a process, and what it has started somewhere other than in its tree.
using Stopper = std::function<Task<>(platform::ProcessTree&)>;

// Runs a process on this machine for a step, and gives its exit code. If the step must stop, the
// process and all that it started are gone when this returns, and the result is an error.
Task<Result<int>> supervise(RunningStep& step, const platform::Command& command,
                            const platform::OutputHandler& on_output, Stopper stop = nullptr);

// Runs a program at the step's site, with its output going through commands and matchers into the
// log.
Task<Result<int>> run_logged(RunningStep& step, const platform::Command& command);
// The same for one that the caller starts.
using Execution = std::function<Task<Result<int>>(const platform::OutputHandler&)>;
Task<Result<int>> run_logged(RunningStep& step, const Execution& execution);

// Returns early if the step must stop.
Task<> rest_until(RunningStep& step, Deadline deadline);

// For work that ended because its step must stop.
Error was_stopped();

}  // namespace stoker::worker
