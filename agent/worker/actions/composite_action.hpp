#pragma once

#include "agent/worker/actions/action_library.hpp"
#include "agent/worker/step/step_runner.hpp"

namespace stoker::worker {

// Runs its steps with `work`, as the pre or main stage that `step` is in.
Task<Result<Conclusion>> run_composite_action(ActiveStep& step, const LoadedAction& action,
                                              ActionLibrary& library, StepRunner& runner,
                                              const StepWork& work);

}  // namespace stoker::worker
