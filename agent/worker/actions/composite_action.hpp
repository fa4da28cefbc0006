#pragma once

#include "agent/worker/actions/action_step.hpp"

namespace stoker::worker {

Task<Result<Conclusion>> run_composite_action(RunningStep& step, const LoadedAction& action);

}  // namespace stoker::worker
