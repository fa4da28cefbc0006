#pragma once

#include "agent/worker/actions/action_library.hpp"

namespace stoker::worker {

// Runs the stage that `step` is in, in a container of its own. Its first stage pulls or builds the
// image.
Task<Result<Conclusion>> run_docker_action(ActiveStep& step, const LoadedAction& action,
                                           const StringMap& action_variables,
                                           StepPrograms& programs);

}  // namespace stoker::worker
