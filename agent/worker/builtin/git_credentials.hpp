#pragma once

#include "agent/source/checkout.hpp"
#include "agent/worker/running_step.hpp"

// A checkout's configuration includes a file that holds the token. That file is in the job's
// temporary folder, so it goes with the job even if the post stage never runs.
namespace stoker::worker {

Task<Result<>> persist_credentials(RunningStep& step, source::ProgramRunner& runner,
                                   const source::CheckoutRequest& request);
// Registers the post stage, which a checkout has whether or not it persists any.
void remove_credentials_after_job(const RunningStep& step, Path directory);

}  // namespace stoker::worker
