#pragma once

#include "agent/worker/actions/action_step.hpp"

namespace stoker::worker {

// Runs the stage that `step` is in. Its first stage registers the post stage, if there is one.
Task<Result<Conclusion>> run_node_action(RunningStep& step, const LoadedAction& action);

}  // namespace stoker::worker
