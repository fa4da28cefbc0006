#pragma once

#include "agent/worker/actions/action_step.hpp"

namespace stoker::worker {

// Runs the stage that `step` is in, in a container of its own. Its first stage pulls or builds the
// image, and registers the post stage if there is one.
Task<Result<Conclusion>> run_docker_action(RunningStep& step, const LoadedAction& action);

}  // namespace stoker::worker
